"""One loop for every network: it learns, resumes exactly, and protects its folder."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from media import portrait, write_photo
from packing import pack_faces
from safetensors.torch import load_file

from ictlab import IctlabError, load_model
from ictlab.faces.alignment import View
from ictlab.models.model import body_of, build_model
from ictlab.models.spec import TINY
from ictlab.training.hardware import Hardware, find_hardware
from ictlab.training.launch import adjust, train_recipe
from ictlab.training.loop import train
from ictlab.training.recipes import DINO, ICT_SMALL_DATA, RECIPES
from ictlab.training.trainer import Trainer
from ictlab.training.validation import hold_back

CPU = Hardware(torch.device("cpu"))
SHORT = replace(RECIPES["ict-tiny"], steps=6, pairs=4)


@pytest.fixture(scope="module")
def packed(faces, tmp_path_factory):
    return pack_faces(faces, tmp_path_factory.mktemp("packed"))


def test_a_killed_run_resumes_to_the_same_weights_and_they_detect(run, packed, tmp_path):
    def command(out):
        return ["train", "ict-tiny", "--data", str(packed), "--out", str(out), "--device", "cpu", *flags]

    flags, broken, whole = ["--steps", "60", "--pairs", "4", "--checks", "4"], tmp_path / "a", tmp_path / "b"
    threads = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    with subprocess.Popen([sys.executable, "-m", "ictlab", *command(broken)], env=threads) as process:
        while not (broken / "checkpoint.pt").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert torch.load(broken / "checkpoint.pt")["trainer"]["step"] < 60
    assert run(*command(broken))[0] == run(*command(whole))[0] == 0
    for name in "last.safetensors", "best.safetensors", "history.json":
        assert (broken / name).read_bytes() == (whole / name).read_bytes()
    assert list((whole / "curves").glob("events.*"))
    photo = write_photo(tmp_path / "people" / "Collins" / "a.jpg", portrait())
    assert run("enroll", tmp_path / "people", "-o", tmp_path / "refs", "--model", whole)[0] == 0
    result = json.loads(run("detect", photo, "--model", whole, "--refs", tmp_path / "refs", "--json")[1])
    assert set(result["faces"][0]["scores"]) == {"ict", "ict_ref", "fused"}


def test_a_full_disk_leaves_the_last_checkpoint_whole(faces, tmp_path, monkeypatch):
    def fills_up(state, path, save=torch.save):
        if state["trainer"]["step"] > 2:
            path.write_bytes(b"half")
            raise OSError(28, "No space left on device")
        save(state, path)

    with monkeypatch.context() as patch, pytest.raises(IctlabError, match="disk full"):
        patch.setattr(torch, "save", fills_up)
        train(SHORT, faces, out=tmp_path, hardware=CPU, checks=3)
    assert (
        train(SHORT, faces, None, tmp_path, CPU, 3).history == train(SHORT, faces, None, None, CPU, 3).history
    )


def staged(name, **changes):
    """A shipped recipe after its earlier stages, on a body small enough for a test."""

    def shrunk(recipe):
        spec = replace(recipe.spec, architecture=recipe.spec.architecture | {"width": 12})
        after = recipe.after and shrunk(recipe.after)
        return replace(recipe, spec=spec, pretrained=None, steps=2, pairs=2, after=after)

    return replace(shrunk(RECIPES[name]), **changes)


@pytest.fixture
def teacher(faces, monkeypatch):
    monkeypatch.setattr(
        "ictlab.training.trainer.teacher_embeddings", lambda f: np.eye(len(f), 128, dtype="f")
    )


@pytest.mark.parametrize("name", ["ict-shipped", "xray-shipped"])
def test_a_stage_starts_from_the_one_before(faces, teacher, tmp_path, name):
    second = train(staged(name, lr=0, new_lr=0), faces, out=tmp_path, hardware=CPU, checks=1).model.network
    first = load_model(tmp_path / "first-stage" / "last.safetensors").network
    top = len(body_of(second).blocks) - 1
    torch.testing.assert_close(
        list(body_of(second).blocks[top].parameters()),
        list(first.blocks[top].parameters()),
        rtol=1e-3,
        atol=1e-4,
    )
    with pytest.raises(IctlabError, match="another network"):
        train(staged(name), faces, hardware=CPU, first=build_model(TINY))


def test_muon_trains_the_blocks_matrices_and_resumes_exactly(faces, tmp_path):
    recipe = replace(SHORT, muon=True)
    trainer = Trainer(recipe, faces, CPU)
    adam, muon = ([p for g in o.param_groups for p in g["params"]] for o in trainer.optimisers.values())
    assert set(muon) == {p for p in trainer.network.blocks.parameters() if p.ndim == 2}
    assert len(adam) + len(muon) == len({*adam, *muon}) == len(list(trainer.objective.parameters()))

    def interrupt(run):
        if len(run.history) == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(recipe, faces, out=tmp_path, hardware=CPU, checks=3, watch=interrupt)
    resumed, whole, plain = (
        train(each, faces, None, out, CPU, 3).history
        for each, out in ((recipe, tmp_path), (recipe, None), (SHORT, None))
    )
    assert resumed == whole != plain


def test_a_shipped_recipes_run_from_0_2_carries_on(packed, tmp_path):
    old = replace(RECIPES["xray-tiny"], name="xray-shipped", steps=2, pairs=2)
    history = train_recipe(old, packed, tmp_path, checks=1).history
    about = json.loads((tmp_path / "run.json").read_text())
    newer = ("after", "blender", "loss", "network")
    (tmp_path / "run.json").write_text(json.dumps({key: about[key] for key in about if key not in newer}))
    assert train_recipe("xray-shipped", packed, tmp_path).history == history


def test_a_run_of_two_stages_carries_on_when_its_recipe_has_changed(packed, teacher, tmp_path):
    history = train_recipe(staged("xray-shipped"), packed, tmp_path, checks=1).history
    about = json.loads((tmp_path / "run.json").read_text())
    del about["losses"]["contrast"], about["after"]["losses"]["contrast"]  # as if the setting were newer
    (tmp_path / "run.json").write_text(json.dumps(about))
    assert train_recipe("xray-shipped", packed, tmp_path).history == history
    with pytest.raises(IctlabError, match="differs in lr"):
        train_recipe("xray-shipped", packed, tmp_path, lr=0.5)


def test_a_truncated_record_gets_one_line(run, packed, tmp_path):
    (tmp_path / "run.json").write_text('{"version": 1, "da')
    status, _, message = run("train", "ict-tiny", "--data", packed, "--out", tmp_path)
    assert status == 2 and message.count("\n") == 1 and "run.json is damaged" in message


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("ict --backbone resnet18.a1_in1k", "needs a plain ViT"),
        ("xray-shipped --backbone resnet18.a1_in1k", "use the recipe xray"),
        ("xray --backbone resnet19", "no model called"),
        ("xray-tiny --backbone resnet18.nothing", "Cannot build xray on resnet18.nothing"),
        ("ict-tiny --seed -1", "seed must be"),
        ("ict-tiny --lr -1", "above 0"),
        ("ict-tiny --lr nan", "above 0"),
        ("ict-tiny --validate-on glue", "poisson"),
    ],
)
def test_a_setting_that_cannot_work_gets_one_line(run, packed, tmp_path, flags, cause):
    status, _, message = run("train", *flags.split(), "--data", packed, "--out", tmp_path / "run")
    assert status == 2 and message.count("\n") == 1 and cause in message
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("name", "backbone"),
    [("ict", DINO), ("ict", "vit_tiny_patch16_224"), ("xray", "resnet18"), ("xray", DINO)],
)
def test_a_backbone_that_can_work_does(faces, monkeypatch, name, backbone):
    create = timm.create_model  # with random weights in place of a download
    monkeypatch.setattr(
        timm, "create_model", lambda name, pretrained=False, **options: create(name, **options)
    )
    trainer = Trainer(adjust(RECIPES[name], backbone, pairs=1, steps=1), faces, CPU)
    assert trainer.learn(trainer.batches[0])["loss"] > 0


def test_divergence_names_its_cause(faces):
    with pytest.raises(IctlabError, match="identity.* not finite.*learning rate"):
        train(replace(SHORT, lr=1e30), faces, hardware=CPU)


def test_a_run_never_takes_another_folder(faces, tmp_path):
    train(SHORT, faces, out=tmp_path / "run", hardware=CPU, checks=1)
    with pytest.raises(IctlabError, match="differs in seed"):
        train(replace(SHORT, seed=1), faces, out=tmp_path / "run")
    with pytest.raises(IctlabError, match="differs in data"):
        train(SHORT, faces.select(range(30)), out=tmp_path / "run")
    with pytest.raises(IctlabError, match="holds no run"):
        train(SHORT, faces, out=tmp_path)


def test_validation_people_are_unseen(faces, packed, tmp_path):
    kept, held = hold_back(faces)
    assert len(kept) + len(held) == len(faces) and not set(faces.labels[kept]) & set(faces.labels[held])
    with pytest.raises(IctlabError, match="in both"):
        train_recipe(SHORT, packed, tmp_path, validation=packed)


def test_two_processes_give_the_gradients_of_one(tmp_path):
    from one_step import gradients

    script = Path(__file__).with_name("one_step.py")
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    local = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([sys.executable, *launch, *local, script, tmp_path], check=True, timeout=300)
    alone = gradients(CPU)
    for rank in 0, 1:
        torch.testing.assert_close(load_file(tmp_path / str(rank)), alone, rtol=1e-3, atol=1e-5)


def test_the_published_face_xray_overfits_a_batch(faces):
    recipe = adjust(RECIPES["xray"], from_scratch=True, pairs=1, steps=10, lr=2e-3)
    trainer = Trainer(recipe, faces, CPU)
    batch = trainer.batches[0]
    first, *_, last = (trainer.learn(batch) for _ in range(10))
    assert trainer.network(batch["images"][0])[1].shape == (2, 64, 64)
    assert last["xray"] < first["xray"] / 3 and last["class"] < first["class"]


@pytest.mark.parametrize(
    "name", [name for name in RECIPES if name not in ("xray", "ict-small-data", "ict-shipped")]
)
def test_every_recipe_takes_a_step(faces, name):
    recipe = adjust(RECIPES[name], from_scratch=True, pairs=1, steps=1)
    trainer = Trainer(replace(recipe, spec=replace(recipe.spec, view=View(56))), faces, CPU)
    first = next(p for p in trainer.network.parameters() if p.requires_grad)
    before = first.detach().clone()
    assert trainer.learn(trainer.batches[0])["loss"] > 0 and not torch.equal(first, before)


def test_the_small_data_losses_are_the_same_over_a_cached_trunk(faces, monkeypatch):
    teacher = np.eye(len(faces), 64, dtype=np.float32)
    monkeypatch.setattr("ictlab.training.trainer.teacher_embeddings", lambda faces: teacher)
    spec = replace(TINY, architecture=TINY.architecture | {"fork": 1})
    recipe = replace(ICT_SMALL_DATA, spec=spec, pretrained=None, steps=1)
    fresh, cached = (train(replace(recipe, cached_steps=n), faces, hardware=CPU).history[0] for n in (0, 1))
    assert {"teacher", "together", "apart", "same_person", "patches"} <= set(fresh)
    assert cached == pytest.approx(fresh, rel=0.02, abs=0.02)


def test_mps_is_picked_when_present(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (find_hardware().device.type, find_hardware("cpu").device.type) == ("mps", "cpu")
