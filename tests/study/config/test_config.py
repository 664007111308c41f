import inspect

import pytest
import yaml
from snakemake.cli import parse_config

from gpclust import datasets
from gpclust.datasets.catalog import GENERATORS
from gpclust.datasets.generation import generate
from gpclust.methods.registry import METHODS
from gpclust.runtime.errors import InputError
from gpclust.study.config.study import Run, Study, without_datasets
from gpclust.study.config.unused import unused_keys
from gpclust.study.planning.invocation import as_in_yaml, experiments_asked_for, is_whole
from gpclust.study.planning.shards import batches_of, experiments_served
from gpclust.study.storage.layout import Layout
from tests.reference import HANDL_FILES
from tests.study.in_process import OWN
from tests.study.project import REPOSITORY

BASE = {"study": "mine", "seeds": 2, "datasets": ["50d20c"], "methods": ["gpgc-aic"]}


def planned(text=""):
    study = Study(BASE | (yaml.safe_load(text) or {}))
    for variant in study.variants.values():
        variant.check_parameters()
    return study


def generating(arguments):
    return f"{{datasets: [d], dataset_definitions: {{d: {{generator: {OWN}.stripes{arguments}}}}}}}"


def defining(definition):
    return f"{{methods: [m], method_definitions: {{m: {definition}}}}}"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 3", ["unknown key 'seed'", "did you mean 'seeds'", "parallelism"]),
        ("parallelism: run", ["key parallelism", "'run'", "auto, runs, generations"]),
        ("methods: [gpgc_aic]", ["key methods", "did you mean 'gpgc-aic'", "kmeans++"]),
        ("datasets: [50d2c]", ["key datasets", "'50d2c'", "10d10cGaussian"]),
        ("datasets: 50d20c", ["key datasets", "should be a list"]),
        ("methods: [kmeans, kmeans]", ["'kmeans' is listed twice"]),
        ("tables: [win]", ["key tables.0", "did you mean 'wins'"]),
        ("experiments: {a: {figures: [tsne]}}", ["experiments.a.figures.0", "maps"]),
        (defining("{method: mock, on_datasets: {10d1c: {}}}"), ["m.on_datasets", "mean '10d1"]),
        (defining("{method: mock, on_datasets: {50d20c: {k: 1}}}"), ["on_datasets.50d20c", "'k'"]),
        ("seeds: 0", ["key seeds", "minimum"]),
        ("seeds: many", ["key seeds", "a whole number or a list"]),
        ("study: ../elsewhere", ["key study", "letters, digits"]),
        ("reference: kmeans", ["key reference", "choose from gpgc-aic"]),
        ("experiments: {a: {method: [kmeans]}}", ["experiments.a", "did you mean 'methods'"]),
        ("experiments: {a: {methods: [kmean]}}", ["experiments.a.methods", "'kmeans'"]),
        ("experiments: {a: {grid: {n_tree: [1]}}}", ["experiments.a.grid", "mean 'n_trees'"]),
        ("dataset_definitions: {d: {pth: a.csv}}", ["dataset_definitions.d", "mean 'path'"]),
        ("dataset_definitions: {d: {path: a, label: b}}", ["'label'", "label_column"]),
        ("dataset_definitions: {d: {generator: gaussian}}", ["'n_features' is missing"]),
        (
            "dataset_definitions: {d: {generator: gauss, n_features: 2, n_clusters: 2}}",
            ["dataset_definitions.d.generator", ", ".join(GENERATORS)],
        ),
        (
            defining("{method: gpgc-aic, generatons: 5}"),
            ["method_definitions.m", "did you mean 'generations'", "population_size"],
        ),
        (defining("{method: gpgc}"), ["method_definitions.m.method", "gpgc-st", "import path"]),
        (defining("{method: kmeans, random_state: 1}"), ["random_state is set by the study"]),
        (defining("{method: kmeans, deterministic: true}"), ["fixed for the built-in"]),
        (defining("{method: sklearn.cluster.Nothing}"), ["cannot import sklearn.cluster.Nothing"]),
        (defining("{method: pathlib.Path}"), ["not a clusterer"]),
        (defining("{method: sklearn.cluster.DBSCAN, given_k: true}"), ["given_k", "n_clusters"]),
        ("method_definitions: {gpgc_aic: {generations: 5}}", ["did you mean 'gpgc-aic'"]),
        ("method_definitions: {mcl: {given_k: true}}", ["mcl.given_k", "fixed"]),
        (defining("{method: doc, width: 1, parameters: {width: 2}}"), ["m.width", "another value"]),
        (defining("{method: doc, width: 1, grid: {width: [2]}}"), ["m.width", "grid replaces"]),
        (
            defining("{method: doc, grid: {width: [2]}, on_datasets: {50d20c: {width: 1}}}"),
            ["m.on_datasets.50d20c.width", "grid replaces"],
        ),
        (defining("{method: sklearn.cluster.Birch, given_k: ''}"), ["m.given_k", "empty"]),
        (defining("{method: kmeans, seeds: 3}"), ["unknown kmeans parameter 'seeds'"]),
        ("grid: {n_jobs: [1, 2]}", ["key grid", "n_jobs cannot change a result"]),
        ("grid: {n_trees: [1, '1']}", ["both named 'gpgc-aic(n_trees=1)'"]),
        (
            "{experiments: {a: {grid: {n_trees: [1]}}, b: {methods: [gpgc-aic(n_trees=1)]}},"
            " method_definitions: {gpgc-aic(n_trees=1): {method: gpgc-aic, generations: 3}}}",
            ["both named"],
        ),
        ("dataset_definitions: {d: {path: '', optional: true}}", ["d.path", "empty"]),
        ("dataset_definitions: {d: {path: a.csv, sheet: 2}}", ["d.sheet", "apply to a.csv"]),
        ("dataset_definitions: {d: {path: a.XLSX, delimiter: tab}}", ["d.delimiter"]),
        ("dataset_definitions: {d: {path: a.parquet, encoding: cp1252}}", ["d.encoding"]),
        ("scores: [silhuette]", ["key scores", "did you mean 'silhouette'", "nmi", "import path"]),
        ("scores: [nowhere.purity]", ["key scores", "No module named 'nowhere'"]),
        (f"scores: [{OWN}.purty]", ["did you mean 'purity'"]),
        (f"scores: [{OWN}.one_argument]", ["X, labels and classes"]),
        (f"scores: [{{score: {OWN}.purity, name: seed}}]", ["'seed' cannot name"]),
        (f"scores: [{OWN}.purity, {{score: {OWN}.broken, name: purity}}]", ["two scores"]),
        (f"scores: [{{score: {OWN}.purity, direction: up}}]", ["higher, lower"]),
        ("scores: [{score: nmi, direction: lower}]", ["are fixed"]),
        ("scores: [{score: nmi, base: 2}]", ["takes no arguments"]),
        (f"scores: [{OWN}.scaled_purity]", ["needs a default or a value"]),
        (f"scores: [{{score: {OWN}.scaled_purity, factr: 2}}]", ["did you mean 'factor'"]),
        ("rank_by: n_clusters", ["key rank_by", "direction: lower"]),
        ("track: [seconds]", ["key track", "cannot be tracked"]),
        (
            defining(f"{{method: gpgc-aic, objective: {{function: {OWN}.near_k, j: 1}}}}"),
            ["m.objective", "parameter 'j'"],
        ),
        (
            defining(f"{{method: gpgc-aic, objective: {{function: {OWN}.near_k}}}}"),
            ["method m", "objective must take"],
        ),
        (
            defining(f"{{method: gpgc-aic, objective: {{function: {OWN}.NearK}}}}"),
            ["cannot make", "'k'"],
        ),
        (
            defining("{method: gpgc-aic, max_evaluations: as_evolved}"),
            ["m.max_evaluations", "search: random"],
        ),
        (generating(""), ["dataset_definitions.d", "missing a required argument: 'n_clusters'"]),
        (generating(", n_clusters: 2, gapp: 1"), ["did you mean 'gap'"]),
        (generating(", n_clusters: 2, random_state: 1"), ["give data_seed"]),
        (
            "{datasets: [d], dataset_definitions: {d: {generator: no.make}}}",
            ["No module named 'no'"],
        ),
        (
            "{datasets: [d], dataset_definitions: {d: {generator: os.getpid, replicates: 2}}}",
            ["no seed can reach it"],
        ),
        ("experiments: {a: {rank_by: purity}}", ["experiments.a.rank_by", "ari, f_measure"]),
        ("run_time_limit: 0", ["key run_time_limit", "minimum"]),
        ("run_time_limit: 10m", ["key run_time_limit", "a number"]),
        ("run_time_limit: .nan", ["key run_time_limit", "seconds"]),
        ("dataset_definitions: {d: {bundled: irs}}", ["d.bundled", "did you mean 'iris'"]),
        ("dataset_definitions: {d: {path: a, scale: z}}", ["d.scale", "true, false, minmax"]),
        (defining("{method: kmeans, scale: zscore}"), ["m.scale", "standard or robust"]),
        (defining("{method: kmeans, before: [PCA]}"), ["m.before", "'PCA' is not a step"]),
        (defining("{method: kmeans, before: pathlib.Path}"), ["m.before", "not a step"]),
        (defining("{method: doc, before: sklearn.decomposition.PCB}"), ["mean 'PCA'", "FastICA"]),
        (
            defining("{method: doc, before: {step: sklearn.decomposition.PCA, components: 2}}"),
            ["m.before", "did you mean 'n_components'"],
        ),
        (
            defining("{method: doc, on_datasets: {50d20c: {before: [nowhere.Step]}}}"),
            ["m.on_datasets.50d20c.before", "cannot import nowhere.Step"],
        ),
        (defining("{method: gpgc-aic, objective: nowhere.f}"), ["m.objective", "cannot import"]),
        (
            "dataset_definitions: {d: {generator: moons}}",
            ["d.generator", "unknown value 'moons'", "import path"],
        ),
        ("dataset_definitions: {d: {generator: moons, shuffle: 1}}", ["unknown value 'moons'"]),
        (
            defining("{method: gpgc-aic, objective: {a: 1}}"),
            ["m.objective", "{'a': 1}", "{function: mine.objective"],
        ),
        (defining("{method: gpgc-aic, selection: math.sqrt}"), ["method m", "selection must take"]),
        ("grid: {n_trees: [1, -1]}", ["method gpgc-aic(n_trees=-1)", "'n_trees'"]),
        (defining("{method: doc, on_datasets: {50d20c: {width: wide}}}"), ["'width'", "'wide'"]),
        ("{seeds: 100000, grid: {n_trees: [1,2,3,4,5,6,7,8,9,10,11]}}", ["limit is 1,000,000"]),
    ],
)
def test_a_mistake_gets_one_line_with_the_key_and_the_choices(text, words):
    with pytest.raises(InputError) as caught:
        planned(text)
    message = str(caught.value)
    assert "\n" not in message
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("setting", [{"cluster_sizes": [5, 9]}, {"n_samples": 90}, {"noise": 0.5}])
def test_a_generators_key_changes_the_data_or_is_refused(generator, setting):
    plain = {"generator": generator, "n_features": 4, "n_clusters": 2}
    config = BASE | {"dataset_definitions": {"50d20c": plain | setting}}
    if (
        setting.keys()
        <= inspect.signature(getattr(datasets, f"make_{generator}")).parameters.keys()
    ):
        definition = Study(config).datasets["50d20c"].definition
        assert generate(**definition)[1].tolist() != generate(**plain)[1].tolist()
    else:
        with pytest.raises(InputError, match=f"does not apply to the {generator} generator"):
            Study(config)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("", []),
        ("experiments: {a: {methods: [doc]}, b: {}}", []),
        ("experiments: {a: {methods: [doc], seeds: 3}}", ["methods", "seeds"]),
        ("methods: [mcl]", ["seeds"]),
        ("experiments: {a: {methods: [mcl], seeds: 3}, b: {}}", ["experiments.a.seeds"]),
        (
            "{run_time_limit: 1e3, parallelism: generations}",
            ["parallelism (with run_time_limit, workers get whole runs)"],
        ),
        ("data_folder: theirs", ["data_folder"]),
        ("dataset_definitions: {50d20C: {path: a}}", ["dataset_definitions.50d20C"]),
        ("method_definitions: {doc: {width: 1}}", ["method_definitions.doc"]),
        (
            "method_definitions: {gpgc-aic: {on_datasets: {10d10c: {n_trees: 2}}}}",
            ["method_definitions.gpgc-aic.on_datasets.10d10c"],
        ),
        (
            "{grid: {n_trees: [1]}, method_definitions: {gpgc-aic: {n_trees: 2, n_elites: 1}}}",
            ["method_definitions.gpgc-aic.n_trees"],
        ),
    ],
)
def test_keys_that_others_leave_without_effect_are_named(text, keys):
    assert unused_keys(planned(text)) == keys


def test_numbers_as_people_type_them():
    study = planned(
        "{seeds: 2.0, methods: [m], grid: {tol: [1e-3]},"
        " method_definitions: {m: {method: sklearn.cluster.KMeans, algorithm: elkan}}}"
    )
    assert study.variants["m(tol=0.001)"].method.parameters == {"algorithm": "elkan", "tol": 0.001}
    assert len(study.runs["50d20c"]) == 2
    assert [run.seed for run in planned("seeds: ['3', '10']").runs["50d20c"]] == [3, 10]


@pytest.mark.parametrize("value", ["false", "'false'", "null", "3", "0.5", "[1, true]", "{a: no}"])
@pytest.mark.parametrize("in_module", [False, True])
def test_a_config_flag_means_what_a_file_would(value, in_module):
    text = f"{{methods: [m], method_definitions: {{m: {{split: {value}}}}}}}"
    wanted = BASE | yaml.safe_load(text)
    if in_module:
        flags = [f"inner={text}"]
        whole = parse_config(flags)
        config = whole["inner"] = BASE | whole["inner"]
    else:
        flags = ["methods=[m]", f"method_definitions={{m: {{split: {value}}}}}"]
        config = whole = BASE | parse_config(flags)
    assert repr(as_in_yaml(config, flags, whole)) == repr(wanted)


def test_names_in_a_config_flag_stay_names():
    flags = ["datasets=[007, no]", "seeds=[1, 2]", "run_time_limit=null", "study=nullable"]
    config = parse_config(flags)
    assert as_in_yaml(config, flags, config) == {
        **{"datasets": ["007", "no"], "seeds": [1, 2], "run_time_limit": None, "study": "nullable"}
    }


def test_a_class_counts_by_its_code_under_a_name_that_it_once_had():
    old, new = (
        planned(defining(f"{{method: gpclust.{path}}}")).variants["m"]
        for path in ("methods.adaptive.AdaptiveGPGC", "AdaptiveGPGC")
    )
    assert old.code == new.code


def test_experiments_inherit_and_share_runs():
    study = planned(
        """
        experiments:
          crossover: {methods: [gpgc-st, gpgc-aic]}
          rivals: {methods: [ng-2nn, gpgc-aic], seeds: [5, 1], reference: gpgc-aic}
        """
    )
    assert [run[1:] for run in study.runs["50d20c"]] == [
        *[("gpgc-st", 0), ("gpgc-st", 1)],
        *[("gpgc-aic", 0), ("gpgc-aic", 1), ("gpgc-aic", 5)],
        ("ng-2nn", 0),
    ]
    assert [e.reference for e in study.experiments.values()] == ["gpgc-st", "gpgc-aic"]


def test_a_sweep_shares_the_fits_of_the_method_that_it_passes_through():
    study = planned(
        "{seeds: 1000, experiments: {plain: {}, sweep: {grid: {n_trees: [1, 7]}}}}",
    )
    plain, one, seven = study.variants.values()
    assert (one.name, seven.name) == ("gpgc-aic(n_trees=1)", "gpgc-aic(n_trees=7)")
    assert plain.digest == seven.digest != one.digest
    assert one.method.parameters["max_depth"] == 5

    batches = batches_of(study, "50d20c")
    home = {run: number for number, runs in batches.items() for run in runs}
    assert len(batches) > 1
    assert sorted(run for runs in batches.values() for run in runs) == sorted(study.runs["50d20c"])
    for seed in range(1000):
        assert home[Run("50d20c", plain.name, seed)] == home[Run("50d20c", seven.name, seed)]


def test_replicates_count_up_from_the_data_seed():
    wide = "{generator: ellipsoids, n_features: 9, n_clusters: 2, data_seed: 3, replicates: 2}"
    study = planned(f"{{datasets: [wide], dataset_definitions: {{wide: {wide}}}}}")
    assert [(d.name, d.base, d.definition["data_seed"]) for d in study.datasets.values()] == [
        ("wide.1", "wide", 3),
        ("wide.2", "wide", 4),
    ]
    assert all("replicates" not in d.definition for d in study.datasets.values())


def test_a_file_can_stand_in_for_a_generated_dataset():
    study = planned("{data_folder: theirs, dataset_definitions: {50d20c: {path: a.dat}}}")
    assert study.datasets["50d20c"].definition == {"path": "theirs/a.dat"}


@pytest.mark.parametrize(
    ("definition", "deterministic", "given_k", "needs_k"),
    [
        ("{method: sklearn.cluster.AgglomerativeClustering, given_k: true}", True, True, True),
        ("{method: sklearn.mixture.GaussianMixture, given_k: n_components}", False, True, True),
        ("{method: sklearn.cluster.DBSCAN, deterministic: false}", False, False, False),
        ("{method: kmeans, n_clusters: 4}", False, True, False),
        ("{method: hdbscan, before: sklearn.decomposition.PCA}", True, False, False),
        ("{method: hdbscan, before: sklearn.manifold.TSNE}", False, False, False),
        (
            "{method: mcl, before: {step: sklearn.manifold.TSNE, random_state: 0}}",
            True,
            False,
            False,
        ),
        ("{method: mcl, before: sklearn.manifold.TSNE, deterministic: true}", True, False, False),
    ],
)
def test_flags_of_a_defined_method(definition, deterministic, given_k, needs_k):
    study = planned(defining(definition))
    method = study.variants["m"].method
    assert (method.deterministic, method.given_k) == (deterministic, given_k)
    assert method.needs_k == needs_k
    assert len(study.runs["50d20c"]) == (1 if deterministic else 2)


@pytest.mark.parametrize("name", METHODS)
def test_registry_flags_agree_with_the_estimators(name):
    method = METHODS[name]
    parameters = method.build(seed=7, n_clusters=3).get_params()
    assert parameters.get("random_state") == (None if method.deterministic else 7)
    assert method.traits is method.estimator_class().traits
    assert method.evolves == ({"client", "checkpoint"} <= parameters.keys())
    assert not method.needs_k or parameters["n_clusters"] == 3


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("config/*.yaml")), ids=lambda p: p.name)
def test_shipped_configs_stand_alone(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data/external/real").mkdir(parents=True)
    (tmp_path / "data/external/real/a.csv.gz").touch()
    config = yaml.safe_load(path.read_text())
    assert is_whole(config)
    assert all(Study(config).runs.values())
    assert unused_keys(Study(config)) == []


def shipped(name):
    return Study(yaml.safe_load((REPOSITORY / f"config/{name}.yaml").read_text()))


@pytest.mark.parametrize("name", ["paper", "replication"])
def test_the_papers_experiments_are_defined_in_full(name):
    study = shipped(name)
    sizes = {
        n: (len(e.datasets), len(e.variants), len(e.seeds)) for n, e in study.experiments.items()
    }
    assert (
        sizes.items()
        >= {
            "crossover": (17, 4, 30),
            "baselines": (17, 8, 30),
            "trees": (17, 10, 30),
            "subspace": (12, 4, 30),
            "features": (6, 5, 30),
            "gpgc_control": (17, 2, 30),
            "gpkm_control": (6, 2, 30),
        }.items()
    )
    assert {v.method.parameters["max_depth"] for v in study.experiments["trees"].variants} == {5}
    for dataset in study.datasets.values():
        assert dataset.generated == (name == "paper" or dataset.name.endswith("-ours"))
    for variant in study.variants.values():
        variant.check_parameters()


def test_the_replication_names_the_authors_files():
    datasets = shipped("replication").datasets
    for name, file in HANDL_FILES.items():
        assert datasets[name].definition == {"path": f"data/external/handl/{file}"}


def test_an_experiments_jobs_hold_no_fit_that_it_does_not_need():
    study = shipped("paper")
    for name, experiment in study.experiments.items():
        jobs = batches_of(study, "10d10c")
        in_jobs = [
            r for runs in jobs.values() if name in experiments_served(study, runs) for r in runs
        ]
        own = [run for run in experiment.runs() if run.dataset == "10d10c"]
        fits = [{(study.variant_of(r).digest, r.seed) for r in runs} for runs in (in_jobs, own)]
        assert fits[0] == fits[1]


def test_parameters_for_one_dataset_stay_there_and_yield_to_a_grid():
    study = planned(
        """
        datasets: [50d20c, wide]
        dataset_definitions:
          wide: {generator: ellipsoids, n_features: 9, n_clusters: 2, replicates: 1}
        methods: [mock]
        grid: {generations: [5]}
        method_definitions: {mock: {on_datasets: {wide: {max_clusters: 150, generations: 9}}}}
        """
    )
    plain, wide = (study.variant_of(runs[0]) for runs in study.runs.values())
    assert plain.method.parameters == {"generations": 5}
    assert wide.method.parameters == {"generations": 5, "max_clusters": 150}
    assert plain.digest != wide.digest


def test_an_experiment_goes_with_the_last_of_its_datasets():
    config = BASE | {"datasets": ["10d10c", "50d20c"]}
    config["experiments"] = {"both": {}, "one": {"datasets": ["50d20c"]}}
    study = Study(without_datasets(config, ["50d20c"]))
    assert (list(study.experiments), list(study.datasets)) == (["both"], ["10d10c"])
    assert list(Study(without_datasets(config, ["10d10c"])).experiments) == ["both", "one"]
    with pytest.raises(InputError, match="no file for any of 10d10c, 50d20c"):
        without_datasets(config, ["10d10c", "50d20c"])


def test_targets_stand_for_experiments():
    names = {"a": "a", "run": "_run", "analyze_a": "_analyze_a"}
    own_file = "results/s/experiments/a/report.html"
    for targets, asked in [([], []), (["a", "all"], []), (["_run", own_file], ["a", "run"])]:
        assert experiments_asked_for(targets, names, Layout("s")) == asked
