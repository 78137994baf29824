// Kempe as LLVM's register allocator: each function goes to Python, and its answer is applied.

#include "apply.h"
#include "describe.h"
#include "frame_passes.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/RegAllocRegistry.h"
#include "llvm/Support/CommandLine.h"

// Without this the library would have a list of its own, which LLVM never reads.
extern template class llvm::RegisterRegAllocBase<llvm::RegisterRegAlloc>;

namespace kempe {
namespace {

class Allocator : public MachineFunctionPass {
public:
  static inline char ID = 0;

  // With a filter it is an early round, which allocates only some classes.
  explicit Allocator(ClassFilter Filter) : MachineFunctionPass(ID), Filter(Filter) {}

  [[nodiscard]] StringRef getPassName() const override { return "Kempe Register Allocator"; }

  [[nodiscard]] MachineFunctionProperties getSetProperties() const override {
    MachineFunctionProperties Set;
    return Filter ? Set : Set.set(MachineFunctionProperties::Property::NoVRegs);
  }

  [[nodiscard]] MachineFunctionProperties getClearedProperties() const override {
    return MachineFunctionProperties().set(MachineFunctionProperties::Property::IsSSA);
  }

  void preparePassManager(PMStack &Managers) override {
    if (!Filter)
      RegionsPass::addTo(Managers);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    MF.getRegInfo().freezeReservedRegs();
    if (!MF.getFunction().getSubprogram())
      eraseDebugInstructions(MF);
    Numbering Numbers(MF, Filter);
    if (!Numbers.Values.empty())
      allocate(MF, Numbers);
    if (!Filter)
      finish(MF);
    return true;
  }

private:
  ClassFilter Filter;
  Setting Registers;

  // They come from inlined functions, and nothing would describe their variables.
  static void eraseDebugInstructions(MachineFunction &MF) {
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &MI : make_early_inc_range(Block))
        if (MI.isDebugInstr())
          MI.eraseFromParent();
  }

  Script ask(MachineFunction &MF, Numbering &Numbers) {
    const bool WithText = server().Wish == AllocateWithText;
    const Message Question = Describer(MF, Numbers, WithText).describe(Registers);
    return {MF, Numbers, server().ask(MF, FunctionMessage, Question)};
  }

  void allocate(MachineFunction &MF, Numbering &Numbers) {
    Numbers.MayRewrite = Rewriter::suits(MF, Numbers);
    Script First = ask(MF, Numbers);
    if (!Rewriter(MF, First).run()) {
      Applier(MF, Numbers, First).run();
      return;
    }
    Numbers = Numbering(MF, Filter);
    Script Second = ask(MF, Numbers);
    Applier(MF, Numbers, Second).run();
  }

  // What is left names registers that no instruction has.
  static void finish(MachineFunction &MF) {
    MachineRegisterInfo &MRI = MF.getRegInfo();
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &MI : Block.instrs())
        for (const MachineOperand &Operand : MI.operands()) {
          if (Operand.isRegMask())
            MRI.addPhysRegsUsedFromRegMask(Operand.getRegMask());
          else if (MI.isDebugValue() && Operand.isReg() && Operand.getReg().isVirtual())
            MI.setDebugValueUndef();
        }
    MF.DebugPHIPositions.clear();
    MRI.clearVirtRegs();
  }
};

FunctionPass *createLastRound() { return new Allocator(nullptr); }

// RISC-V allocates its vectors first, since it must then set their lengths in scalar registers.
FunctionPass *createVectorRound() {
  return new Allocator([](const TargetRegisterClass &Class) { return (Class.TSFlags & 1) != 0; });
}

cl::Option *option(StringRef Name) { return cl::getRegisteredOptions().lookup(Name); }

void turnOff(StringRef Name) {
  if (cl::Option *Found = option(Name))
    *static_cast<cl::opt<bool> *>(Found) = false;
}

// A target's own choice of allocator. Its parser's type is private, but its storage is not.
void chooseRound(StringRef Name, RegisterRegAlloc::FunctionPassCtor Create) {
  using Choice =
      cl::opt<RegisterRegAlloc::FunctionPassCtor, false, RegisterPassParser<RegisterRegAlloc>>;
  if (cl::Option *Found = option(Name))
    static_cast<Choice *>(Found)->setValue(Create);
}

bool install() {
  if (server().Wish == LeaveToLlvm)
    return false;
  // LLVM's own allocators are in the real list. With any other, greedy would quietly run.
  if (!RegisterRegAlloc::getList()) {
    errs() << "kempe: this LLVM does not let a plugin reach its list of allocators\n";
    quit();
  }
  RegisterRegAlloc::setDefault(createLastRound);
  chooseRound("riscv-rvv-regalloc", createVectorRound);
  chooseRound("sgpr-regalloc", createLastRound); // so that AMDGPU is seen, and refused
  turnOff("x86-tile-ra");                        // greedy would allocate AMX's tiles
  turnOff("live-debug-variables");               // it takes DBG_VALUEs out until greedy is done
  // It makes MVE's loops start with a terminator, after which no code may be put on the edge.
  turnOff("arm-enable-merge-loopenddec");
  return true;
}

[[maybe_unused]] const bool Installed = install();

} // namespace
} // namespace kempe

// rustc loads only what has this.
extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  llvm::PassPluginLibraryInfo Info{};
  Info.APIVersion = LLVM_PLUGIN_API_VERSION;
  Info.PluginName = "kempe";
  Info.PluginVersion = "1";
  Info.RegisterPassBuilderCallbacks = [](llvm::PassBuilder &) {};
  return Info;
}

// GNU ld and gold load only what has this. LLVM's own plugin for them then finds the allocator.
extern "C" int onload(void * /*Linker*/) { return 0; }
