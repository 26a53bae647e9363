"""Run LLVM's passes, and free them."""

import llvmlite.binding as llvm


def run_passes(passes: llvm.ModulePassManager, module: llvm.ModuleRef, builder: llvm.PassBuilder) -> None:
    """Run the passes and free them. In llvmlite 0.50 close() frees nothing, and leaks a few hundred kB."""
    try:
        passes.run(module, builder)
    finally:
        llvm.ffi.lib.LLVMPY_DisposeNewModulePassManger(passes)  # sic
        passes.detach()
