"""Write the recorded figures into the docs, between each `<!-- table NAME -->` and its `<!-- end -->`."""

import json
import re
from typing import Any

import reference_tables
from common import RECORDED, table

ROOT = RECORDED.parents[2]
PAGES = [
    ROOT / "README.md",
    *(ROOT / "docs" / f"{name}.md" for name in ("model-card", "results", "references", "videos")),
]
METHODS = {"ict": "ICT", "xray": "Face X-ray", "fused": "fused"}
CHOOSING = {
    "uadfv": "UADFV 0000 to 0023",
    "c23": "FaceForensics++ swaps, c23",
    "c40": "The same, coded again at CRF 40",
    "dfdc": "DFDC",
}
BLENDS = {
    "own_swaps": "Genuine against the papers' blend",
    "held_out_blender": "Genuine against the held-out blender",
    "seam_only": "Genuine against blends of one person (a seam alone)",
    "one_or_two_people": "Blends of one person against two (identity alone)",
    "one_or_two_softened": "The same, both kinds softened",
}
INPUTS = {
    "LFW test": "Genuine photos, LFW's test people",
    "London": "Genuine photos, London",
    "London, smoothed": "The same, with smoothed skin",
    "UADFV real": "Genuine videos, UADFV 0024 to 0048",
    "FF++ real": "Genuine videos, FaceForensics++ c23 †",
    "UADFV fake": "Deepfakes, UADFV 0024 to 0048",
    "FF++ fake": "Deepfakes, FaceForensics++ c23 †",
}


def tables() -> dict[str, str]:
    results, choosing, robustness, files = (
        json.loads((RECORDED / f"{name}.json").read_bytes())
        for name in ("results", "choosing", "robustness", "file_rates")
    )
    first, verdicts = results["small_data"], results["verdicts"]
    reported = [
        [f"UADFV 0024 to 0048, by {level}", *(results["uadfv"][m][level] for m in METHODS)]
        for level in ("video", "frame")
    ]
    chosen = [[f"{title} †", *(choosing[name][m] for m in METHODS)] for name, title in CHOOSING.items()]

    def count(row: dict[str, Any]) -> str:
        return f"{row['flagged']:,} of {row['inputs']:,}"

    def rates(what: str, rows: dict[str, Any]) -> str:
        cells = ([title, count(row), row["swapped"], row["no_sign"]] for title, row in rows.items())
        return table([what, "`swapped`", "`swapped` (%)", "`no_sign` (%)"], cells)

    return {
        "headline": table(
            ["AUC by frame", *METHODS.values()],
            (
                [title.removesuffix(", by frame"), *(f"{e[0]:.1f}" for e in row)]
                for title, *row in [reported[1], *chosen]
            ),
        ),
        "counts": table(["files", "called `swapped`"], ([t, count(verdicts[k])] for k, t in INPUTS.items())),
        "deepfakes": table(["AUC", *METHODS.values()], reported + chosen),
        "blends": table(
            ["AUC", *METHODS.values(), "`ict-small-data`"],
            ([title, *(results[k][m] for m in METHODS), first[k]] for k, title in BLENDS.items()),
        ),
        "tokens": table(
            ["measure", "ICT", "`ict-small-data`"],
            (
                [title, results[test][key], first[test][key]]
                for title, test, key in (
                    ("Face verification by the inner token, AUC", "verification", "inner"),
                    ("The same by the outer token", "verification", "outer"),
                    ("A swap's inner token is nearer the donor than the host", "finds", "donor"),
                    ("Its outer token is nearer the host than the donor", "finds", "host"),
                )
            ),
        ),
        "verdicts": rates("files", {title: verdicts[key] for key, title in INPUTS.items()}),
        "london": rates("group", {name.replace("_", " "): row for name, row in results["london"].items()}),
        "steady": table(["the photo is", "score moves by under 0.1 (%)"], results["steady"].items()),
        "files": table(
            ["file", *(f"{kind}: `{v}`" for kind in ("genuine", "one swap") for v in ("swapped", "unsure"))],
            (
                [title, *(f"{shares[v]:g}" for shares in kinds.values() for v in ("swapped", "unsure"))]
                for title, kinds in files["percent"].items()
            ),
        ),
        "robustness": table(
            ["AUC", *METHODS.values()],
            [["untouched", *(robustness["auc"]["jpeg"][m][0] for m in METHODS)]]
            + [
                [f"{kind}, level {robustness['levels'][1]}", *(by[m][1] for m in METHODS)]
                for kind, by in robustness["auc"].items()
            ],
        ),
    }


def filled(page: str) -> str:
    found = tables() | reference_tables.tables()
    return re.sub(
        r"(<!-- table (\w+) -->\n).*?(?=<!-- end)", lambda m: f"{m[1]}\n{found[m[2]]}\n", page, flags=re.S
    )


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(filled(path.read_text(encoding="utf-8")), encoding="utf-8")
