"""The error of a cluster, as opposed to that of the work it was given."""

from gpclust.runtime.errors import InputError


class ClusterError(InputError):
    """The cluster cannot do the work. Nothing is wrong with the work, so it can be tried again."""
