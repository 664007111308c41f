from pathlib import Path

from snakemake.exceptions import WorkflowError

from gpclust.analysis.outputs import experiment_files
from gpclust.runtime.digests import code_digest
from gpclust.runtime.errors import InputError
from gpclust.study import costs
from gpclust.study.layout import RESULT_TABLES
from gpclust.study.progress import Progress
from gpclust.study.wiring import Wiring, command, is_whole, one_of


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


wiring = without_traceback(Wiring, config)
study, paths = wiring.study, wiring.paths


wildcard_constraints:
    dataset=one_of(study.datasets),
    batch=r"\d+",
    experiment=one_of(study.experiments),


def analysis_files(experiment):
    return [paths.results / name for name in experiment_files(experiment)]


def results_folder(wildcards, input):
    """As a function of `input`, this follows a module's prefix and never causes a rerun."""
    return str(wiring.layout.results)


def study_arguments(wildcards, input):
    """Untracked too: a job's digest covers just the part of the config that matters to it."""
    return [str(wiring.layout.results), "--config", str(wiring.config_file)]


def cores():
    """None when Snakemake is called without --cores."""
    try:
        return workflow.cores
    except WorkflowError:
        return None


def start(result_table):
    """This is not in `onstart`, which fires neither in a dry run nor from a module."""
    without_traceback(wiring.locate, result_table)
    if workflow.is_main_process:
        progress = Progress(study, wiring.layout, None if wiring.cluster else cores())
        logger.info(progress.summary())
        progress.report_in_background(logger.info)
