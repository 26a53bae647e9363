"""Run LLVM's passes, and free them."""

import llvmlite.binding as llvm


def few_passes(builder: llvm.PassBuilder) -> llvm.ModulePassManager:
    """Return a short LLVM pipeline for a kernel: SROA, CFG simplification and instcombine.

    The usual passes take five times as long, and gain it little. llvmlite 0.44 gets the usual ones.
    """
    passes = llvm.create_new_module_pass_manager()
    if not hasattr(passes, "add_sroa_pass"):  # llvmlite 0.44
        passes.close()
        return builder.getModulePassManager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    return passes


def run_passes(passes: llvm.ModulePassManager, module: llvm.ModuleRef, builder: llvm.PassBuilder) -> None:
    """Run the passes and free them. In llvmlite 0.50 close() frees nothing, and leaks a few hundred kB."""
    try:
        passes.run(module, builder)
    finally:
        llvm.ffi.lib.LLVMPY_DisposeNewModulePassManger(passes)  # sic
        passes.detach()
