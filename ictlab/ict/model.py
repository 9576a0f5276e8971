"""The dual-token vision transformer (Dong et al., CVPR 2022). Parameter names match the authors' release."""

from functools import partial

import torch
from timm.layers import PatchEmbed, resample_abs_pos_embed, trunc_normal_
from timm.models.vision_transformer import Block, VisionTransformer, init_weights_vit_timm
from torch import Tensor, nn
from torch.nn import functional as F


class ICT(nn.Module):
    """Reads two identities from one face: (B, 3, image, image) -> unit vectors (B, 2, D), inner first.

    The defaults are the paper's. `embedding` adds a projection before the batch norm, `layer_scale` suits
    DINOv2's blocks, and `fork` is a block before which each token gains a learned offset, so that the
    tokens can differ even when the blocks below it are frozen. `sharpen` passes pictures through
    `sharpened` first, which lets a small network learn from scratch in a minute.
    """

    def __init__(
        self,
        image: int = 112,
        patch: int = 14,
        width: int = 384,
        depth: int = 12,
        heads: int = 12,
        embedding: int | None = None,
        layer_scale: float | None = None,
        fork: int = 0,
        sharpen: bool = False,
    ) -> None:
        super().__init__()
        norm = partial(nn.LayerNorm, eps=1e-6)
        self.fork, self.sharpen, self.dimensions = fork, sharpen, embedding or width
        self.patch_embed = PatchEmbed(image, patch, 3, width)
        self.cls_token = _learned(1, 1, width)  # the inner token
        self.outer_token = _learned(1, 1, width)
        self.pos_embed = _learned(1, 2 + self.patch_embed.num_patches, width)
        self.offsets = _learned(1, 2, width) if fork else None
        block = partial(Block, width, heads, qkv_bias=True, init_values=layer_scale, norm_layer=norm)
        self.blocks = nn.Sequential(*[block() for _ in range(depth)])
        self.norm = norm(width)
        self.project = nn.Linear(width, embedding, bias=False) if embedding else nn.Identity()
        self.bn = nn.BatchNorm1d(self.dimensions)
        self.blocks.apply(init_weights_vit_timm)

    def forward(self, images: Tensor) -> Tensor:
        return self.read(self.upper(self.trunk(images)))[0]

    def tokens(self, images: Tensor) -> Tensor:
        """(B, 3, image, image) -> (B, 2 + patches, width): inner, outer, then the patches."""
        patches = self.patch_embed(sharpened(images) if self.sharpen else images)
        both = torch.cat([self.cls_token, self.outer_token], 1).expand(patches.shape[0], -1, -1)
        return torch.cat([both, patches], 1) + self.pos_embed

    def trunk(self, images: Tensor) -> Tensor:
        """The sequence as it reaches the fork."""
        return self.blocks[: self.fork](self.tokens(images))

    def upper(self, x: Tensor) -> Tensor:
        """From the fork up to the last block, which `read` runs."""
        if self.offsets is not None:
            x = torch.cat([x[:, :2] + self.offsets, x[:, 2:]], 1)
        return self.blocks[self.fork : -1](x)

    def read(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The identities (B, 2, D), and where each token looked in the last block (B, 2, rows, rows)."""
        x, attention = read_out(self.blocks[-1], x)
        x = self.project(self.norm(x)).float()
        x = self.bn(x.flatten(0, 1)).unflatten(0, (-1, 2))  # one batch norm serves both tokens
        return F.normalize(x, dim=-1), attention.mean(1)[..., 2:].unflatten(-1, self.patch_embed.grid_size)

    def freeze_trunk(self) -> None:
        for part in (
            self.patch_embed,
            self.cls_token,
            self.outer_token,
            self.pos_embed,
            self.blocks[: self.fork],
        ):
            part.requires_grad_(False)

    @torch.no_grad()
    def start_from(self, vit: VisionTransformer) -> None:
        """Copy a pretrained timm ViT of the same shape. Both tokens start as its class token."""
        self.patch_embed.load_state_dict(vit.patch_embed.state_dict())
        self.blocks.load_state_dict(vit.blocks[: len(self.blocks)].state_dict())
        self.norm.load_state_dict(vit.norm.state_dict())
        positions = resample_abs_pos_embed(vit.pos_embed, list(self.patch_embed.grid_size))
        self.pos_embed.copy_(torch.cat([positions[:, :1], positions], 1))
        self.cls_token.copy_(vit.cls_token)
        self.outer_token.copy_(vit.cls_token)
        if not self.fork:  # two equal tokens would stay equal
            self.outer_token.add_(0.02 * torch.randn_like(self.outer_token))


def read_out(block: Block, x: Tensor) -> tuple[Tensor, Tensor]:
    """Run a block for the two tokens alone: nothing reads the last block's patches.

    (B, N, width) -> the tokens (B, 2, width) and their attention weights (B, heads, 2, N).
    """
    attn = block.attn
    q, k, v = attn.qkv(block.norm1(x)).unflatten(-1, (3, attn.num_heads, -1)).permute(2, 0, 3, 1, 4)
    weights = (q[:, :, :2] @ k.transpose(-2, -1) * attn.scale).softmax(-1)
    x = x[:, :2] + block.ls1(attn.proj((weights @ v).transpose(1, 2).flatten(2)))
    return x + block.ls2(block.mlp(block.norm2(x))), weights


def sharpened(images: Tensor) -> Tensor:
    """A fixed filter on (B, 3, h, w) that favours colour over brightness, and detail over flat areas.

    Hair and skin vary far more than eyes and lips do. Without it, both tokens settle on the outer identity.
    """
    colourful = images - 0.75 * images.mean(1, keepdim=True)
    return 32 * (colourful - 0.9 * F.avg_pool2d(colourful, 3, 1, 1, count_include_pad=False))


def _learned(*shape: int) -> nn.Parameter:
    return nn.Parameter(trunc_normal_(torch.empty(shape), std=0.02))
