"""One line that says what produced a table: equal signatures mean comparable figures."""

from typing import Any

from negbench.runtime.cache import digest_of


def signature(manifest: dict[str, Any]) -> str:
    sizes = "+".join(str(facts["size"]) for facts in manifest["test_sets"].values())
    fields = {
        "config": manifest["name"],
        "settings": digest_of(manifest["config"])[:8],
        "data": digest_of(sorted(manifest["inputs"].values()))[:8],
        "n": sizes,
        "seed": manifest["seed"],
        "v": manifest["versions"].get("negbench", "unknown"),
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())
