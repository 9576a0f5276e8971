"""The figures of record_references.py, as tables for write_tables.py."""

import json
from typing import Any

from common import RECORDED, table

CASES = {
    "without": "No references",
    "both": "Both",
    "host": "The host",
    "donor": "The donor",
    "neither": "Only others",
}
SETS = {
    "lfw 10": "LFW, 10",
    "lfw 1000": "LFW, 1,000",
    "london 1": "London, 1",
    "london 10": "London, 10",
    "london 1000": "London, 1,000",
    "london 10, no recogniser": "London, 10, without the recogniser",
    "london 10, 0.3": "The same, enrolled by 0.3",
    "london 10, 0.2.0": "The same, enrolled by 0.2 and with its ICT as `--model`",
}
RATES = {
    "strangers_named": "strangers named",
    "enrolled_named": "enrolled named",
    "enrolled_misnamed": "enrolled misnamed",
}


def trial_table(found: dict[str, Any], *more: tuple[str, dict[str, Any]]) -> str:
    rows = [
        [title, case["ict"], case["fused"], f"{case['caught']:.1f}", f"{case['false_alarms']:.1f}"]
        for title, case in [*((title, found[key]) for key, title in CASES.items()), *more]
    ]
    rows += [
        ["Both, without the recogniser", found["without_recogniser"], "", "", ""],
        ["Both, with the paper's weights", found["published"], "", "", ""],
    ]
    title = f"enrolled ({found['people']} people, {found['swaps']} swaps)"
    return table([title, "AUC, ICT-Ref", "AUC, fused", "caught (%)", "false alarms (%)"], rows)


def tables() -> dict[str, str]:
    found = json.loads((RECORDED / "references.json").read_bytes())
    rows = (
        [title, *(", ".join(f"{by[rate]:.1f}" for by in found["names"][key].values()) for rate in RATES)]
        for key, title in SETS.items()
    )
    names = table(["people enrolled", *(f"{title} (% of women, of men)" for title in RATES.values())], rows)
    blends = trial_table(found["blends"], ("Both, enrolled by 0.3", found["from 0.3"]["both"]))
    return {"names": names, "references_blends": blends, "references_ffpp": trial_table(found["ffpp"])}
