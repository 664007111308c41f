"""Keys that are sound, but that the rest of a config leaves without effect.

They are named and not refused, since `--config` narrows a study and leaves such keys behind.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from gpclust.study.config.study import Study
from gpclust.study.config.variants import set_parameters

_DEFAULTS = (
    *("datasets", "methods", "seeds", "reference", "grid"),
    *("tables", "figures", "scores", "rank_by", "track"),
)


def unused_keys(study: Study) -> list[str]:
    config = study.config
    own_settings = config.get("experiments") or {name: {} for name in study.experiments}
    keys = [
        key
        for key in _DEFAULTS
        if key in config and all(key in own for own in own_settings.values())
    ]
    keys += [
        f"experiments.{name}.seeds"
        for name, own in own_settings.items()
        if "seeds" in own and all(v.method.deterministic for v in study.experiments[name].variants)
    ]
    if "seeds" in config and all(v.method.deterministic for v in study.variants.values()):
        keys.append("seeds")
    if "data_folder" in config and not any(d.files for d in study.datasets.values()):
        keys.append("data_folder")
    if study.run_time_limit and config.get("parallelism") == "generations":
        keys.append("parallelism (with run_time_limit, workers get whole runs)")

    experiments = [config | own for own in own_settings.values()]
    selected = {name for experiment in experiments for name in experiment["datasets"]}
    for name, definition in (config.get("dataset_definitions") or {}).items():
        if name not in selected and not definition.get("optional"):
            keys.append(f"dataset_definitions.{name}")
    for name, definition in (config.get("method_definitions") or {}).items():
        users = [experiment for experiment in experiments if name in experiment["methods"]]
        keys += (f"method_definitions.{name}{key}" for key in _unused_within(definition, users))
    return list(dict.fromkeys(keys))


def _unused_within(definition: Mapping[str, Any], users: list[dict[str, Any]]) -> Iterator[str]:
    """Of a method's definition, given the settings of the experiments that select it."""
    if not users:
        yield ""
        return
    for dataset in definition.get("on_datasets", ()):
        if not any(dataset in user["datasets"] for user in users):
            yield f".on_datasets.{dataset}"
    for key, parameter in set_parameters(definition).items():
        if all(parameter in user.get("grid", ()) for user in users):
            yield f".{key}"
