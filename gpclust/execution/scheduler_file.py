"""Dask's scheduler file: JSON with an `address`. Ours also names the TLS files beside it."""

import json
import os
from pathlib import Path

from distributed import Security

from gpclust.execution.errors import ClusterError

FORMAT_VERSION = 1


def read_scheduler_file(path: Path) -> tuple[str, Security | None]:
    """The address, and the keys. Without those, Dask's own configuration gives them."""
    try:
        content = json.loads(path.read_bytes())
        address, tls = content["address"].strip(), content.get("gpclust_tls")
        files = [path.parent / tls[kind] for kind in ("cert", "key")] if tls else []
        is_newer = content.get("format_version", 0) > FORMAT_VERSION
    except FileNotFoundError:
        raise ClusterError(
            f"there is no scheduler file {path}: start the cluster first, or give an address "
            "such as tcp://host:8786"
        ) from None
    except OSError as error:
        raise ClusterError(f"cannot read the scheduler file {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ClusterError(
            f"{path} is not a Dask scheduler file, which is JSON with an 'address'"
        ) from None
    if is_newer:
        raise ClusterError(f"{path} was written by a newer gpclust: use the same version here")
    for file in files:
        if not os.access(file, os.R_OK):
            raise ClusterError(f"cannot read the TLS file {file}: only a cluster's owner can")
    return address, file_security(*files) if files else None


def file_security(cert: Path, key: Path) -> Security:
    """Mutual TLS in which every party shows the same self-signed certificate."""
    files = {
        f"tls_{role}_{kind}": str(path)
        for role in ("client", "scheduler", "worker")
        for kind, path in (("cert", cert), ("key", key))
    }
    return Security(require_encryption=True, tls_ca_file=str(cert), **files)
