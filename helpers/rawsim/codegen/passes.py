"""Run LLVM's passes, and free them."""

import llvmlite.binding as llvm


def run_passes(passes: llvm.ModulePassManager, module: llvm.ModuleRef, builder: llvm.PassBuilder) -> None:
    """In llvmlite 0.50 a pass manager's close() frees nothing, and it holds on to a few hundred kB of its last run."""
    try:
        passes.run(module, builder)
    finally:
        llvm.ffi.lib.LLVMPY_DisposeNewModulePassManger(passes)  # sic
        passes.detach()
