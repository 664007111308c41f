import re
import time
from functools import cache, partial
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.ruleinfo import RuleInfo

from gpclust.analysis.outputs import place_in_report, study_files
from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import listed
from gpclust.study.planning import costs
from gpclust.study.planning.invocation import (
    as_in_yaml,
    command,
    experiments_asked_for,
    find_python_and_modules,
    is_whole,
    job_threads,
    one_of,
)
from gpclust.study.planning.plan import Plan, analysis_digest
from gpclust.study.planning.progress import Progress
from gpclust.study.planning.resources import JobNeeds
from gpclust.study.storage.layout import RESULT_TABLES


def default_config():
    """The working directory's, or else the workflow's own."""
    local = Path("config/config.yaml")
    return str(local if local.exists() else workflow.source_path("../../config/config.yaml"))


def without_traceback(function, *arguments):
    try:
        return function(*arguments)
    except (InputError, OSError) as error:
        raise WorkflowError(str(error)) from None


if not is_whole(config):

    configfile: default_config()


find_python_and_modules()
config_flags = workflow.config_settings.config_args or []
plan = without_traceback(Plan, as_in_yaml(config, config_flags, workflow.config))
study, paths, needs = plan.study, plan.paths, JobNeeds(plan)
analysis_code = analysis_digest()
rule_of_experiment = {}
start_time = time.time()


wildcard_constraints:
    shard=one_of(plan.shards),
    batch=r"\d+",
    experiment=one_of(study.experiments),


def result_tables(experiment=None):
    return [paths.result_table(table, experiment) for table in RESULT_TABLES]


def only_experiment(wildcards):
    """The one that a collecting job is for, or None for the whole study."""
    return wildcards.get("experiment") or wildcards.get("only", "")[1:] or None


def experiment_flags(wildcards):
    return ["--experiment", name] if (name := only_experiment(wildcards)) else []


def collected_files(wildcards):
    return plan.job_files(only_experiment(wildcards))


def analyses():
    """Each one's rule, log, experiment if it has a folder of its own, inputs, files and flags."""
    files = {name: study.analysis_files(name) for name in study.experiments}
    for name, own in files.items():
        yield f"analyze_{name}", f"analyze-{name}", None, [], own, ["--experiment", name]
    made = [paths.results / file for own in files.values() for file in own]
    yield "analyze", "analyze", None, made, study_files(), ["--report-only"]
    # The other rules are all defined by now, and no experiment's name starts with `_`.
    rule_of_experiment.update({name: f"_{name}" if rules.has(name) else name for name in files})
    for name, own in files.items():
        yield rule_of_experiment[name], f"only-{name}", name, [], [*own, *study_files()], []


def results_folder(experiment):
    """As a function of `input`, this follows a module's prefix and never causes a rerun."""
    return lambda wildcards, input: str(plan.layout.folder(experiment))


def source_files(wildcards):
    consult_store()
    return plan.source_files(wildcards.shard)


def add_rules_for_named_jobs():
    """A flag or profile may size one job of small datasets, by a name such as `_run_small1_2`."""
    sizes, groups = workflow.resource_settings, workflow.group_settings.overwrite_groups
    for name in sorted({*sizes.overwrite_threads, *sizes.overwrite_resources, *groups}):
        if found := re.search(r"_(?:prepare|run)(?P<shard>_small\d+)(?:_(?P<batch>\d+))?$", name):
            parent, narrowed = "run" if found["batch"] else "dataset", RuleInfo()
            narrowed.wildcard_constraints = (), found.groupdict("1")
            workflow.userule([parent], name_modifier=found[0])(narrowed)
            workflow.ruleorder(found[0], parent)


def keep_going_flags(wildcards, input):
    """A queue's job is not told of --keep-going, and goes on."""
    settings = workflow.execution_settings  # None when nothing is to run, as under --report
    goes_on = workflow.remote_exec or (settings and settings.keep_going)
    return ["--keep-going"] if goes_on else []


def placement(wildcards, threads):
    """Snakemake does not track a function of `threads`, so a new address reruns nothing."""
    flags = ["--cluster", plan.cluster] if plan.cluster else ["--workers", str(threads)]
    return [*flags, "--fail-for-memory"] if workflow.remote_exec else flags


def study_arguments(wildcards, input):
    """Untracked too: a job's digest covers just the part of the config that matters to it."""
    return [str(plan.layout.results), "--config", str(plan.config_file)]


def cores():
    """None when Snakemake is called without --cores."""
    try:
        return workflow.cores
    except WorkflowError:
        return None


def threads_of(share, *arguments):
    return job_threads(partial(share, *arguments), cores() or 1, workflow.remote_exec)


def asked_for():
    return experiments_asked_for(workflow.dag_settings.targets, rule_of_experiment, plan.layout)


@cache
def consult_store():
    """Called as jobs are planned. Targets are not known before, and a dry run has no `onstart`."""
    if workflow.is_main_process:
        # The store says what is left to do, so these run even if their outputs are there.
        workflow.dag.forcefiles.update(map(str, plan.unfinished_jobs()))
        if plan.absent:
            logger.warning(f"Left out, as their files are not there: {listed(plan.absent)}")
        progress = Progress(study, plan.layout, None if plan.cluster else cores(), asked_for())
        logger.info(progress.summary())
        progress.report_in_background(logger.info)


def repeat_failed_runs():
    """Snakemake's account of the failed job has pushed the names of the runs off the screen."""
    for only in ("", *(f"-{name}" for name in study.experiments)):
        log = plan.layout.log(f"check{only}")
        if log.exists() and log.stat().st_mtime > start_time and log.stat().st_size:
            logger.error(log.read_text(encoding="utf-8").rstrip())


def stop_polling():
    """Snakemake's limit on jobs a second starts one more endless timer whenever a job ends.

    After sixty jobs they take a fifth of a core from the runs. The limit is there to spare a queue.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None
