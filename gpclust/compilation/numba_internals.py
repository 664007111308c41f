"""All use of Numba's private API: the file to check when its version changes."""

import pickle
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from types import SimpleNamespace
from typing import Any

from numba import cloudpickle, types
from numba.core import caching, ccallback, codegen, compiler, config, event, registry, serialize
from numba.core.cgutils import get_or_insert_function
from numba.core.runtime import rtsys
from numba.cpython import hashing  # noqa: F401  It defines symbols that cached code may need.

__all__ = ["cloudpickle", "get_or_insert_function"]

_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def new_kernel(function: Callable[..., Any]) -> Any:
    """Like `numba.njit`, for a function that releases the GIL."""
    return _Dispatcher(function, {}, _OPTIONS | {"nogil": True})


def new_helper(function: Callable[..., Any]) -> Any:
    """For an inlined function that Python cannot call, and that counts no references."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return _Dispatcher(function, {}, options, _HelperCompiler)


class _Dispatcher(registry.CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile a function again for each constant that a caller gives it."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _HelperCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _HelperLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


class _HelperLibrary(codegen.JITCodeLibrary):
    """Only a kernel's copy of a helper ever runs, so its own gets no machine code."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def before_compiling(notify: Callable[[], None]) -> AbstractContextManager[Any]:
    """Within this context, `notify` is called once if any code is not in the cache."""
    notify_once = cache(notify)

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            notify_once()

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


def target_features() -> str:
    """Those that kernels are compiled for: the processor's, unless NUMBA_CPU_FEATURES is set."""
    chosen = config.CPU_FEATURES  # type: ignore[attr-defined]
    return codegen.get_host_cpu_features() if chosen is None else chosen


def new_c_function(function: Any, arguments: tuple[Any, ...], result: Any) -> Any:
    """Like `numba.cfunc`, but it waits for `compile()`, so that it can be given a cache first."""
    return ccallback.CFunc(function, (arguments, result), {}, {"error_model": "numpy"})


def try_call(context: Any, builder: Any, function: Any, kinds: Any, values: Any) -> tuple[Any, Any]:
    """Emit a call of a function compiled for these types: whether it raised, and its value."""
    compiled = function.overloads[kinds]
    context.add_linking_libs([compiled.library])
    status, value = context.call_internal_no_propagate(
        builder, compiled.fndesc, compiled.signature, values
    )
    return status.is_error, value


def set_cache(dispatcher: Any, files: Any) -> None:
    """Keep machine code with `files.read(signature, target)` and `.write(..., content)`.

    A target is the system, the processor and its features. `read` gives bytes, or None.
    """
    dispatcher._cache = _Cache(files)


class _Cache(caching.NullCache):
    def __init__(self, files: Any) -> None:
        self._files = files

    def load_overload(self, signature: Any, context: Any) -> Any:
        # `context.refresh()` would also import the whole compiler, for a third of a second.
        rtsys.initialize(context)
        if pickled := self._files.read(signature, context.codegen().magic_tuple()):
            saved_signature, parts = pickle.loads(pickled)
            # Two types can print alike, such as named tuples of one name.
            if saved_signature == signature:
                return compiler.CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Such code holds addresses in this process.
        if not (compiled.library.has_dynamic_globals or compiled.lifted):
            pickled = serialize.dumps((signature, compiled._reduce()))
            self._files.write(signature, compiled.codegen.magic_tuple(), pickled)
