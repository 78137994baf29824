// The three steps of `frames.h`, as passes in LLVM's pipeline.
#pragma once

#include "frames.h"

#include "llvm/CodeGen/CFIFixup.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManagers.h"

#include <memory>

namespace kempe {

class RegionsPass : public MachineFunctionPass {
public:
  enum Step : uint8_t { Plan, Copy, Mend };

  RegionsPass(std::shared_ptr<Regions> Shared, Step Which)
      : MachineFunctionPass(IDs.at(Which)), Shared(std::move(Shared)), Which(Which) {}

  // While the allocator is being added to a pipeline, the passes after it are yet to come.
  static void addTo(PMStack &Managers) {
    auto &Config = *static_cast<TargetPassConfig *>(
        Managers.top()->getTopLevelManager()->findAnalysisPass(&TargetPassConfig::ID));
    const auto Shared = std::make_shared<Regions>();
    Config.insertPass(&ShrinkWrapID, new RegionsPass(Shared, Plan));
    Config.insertPass(&PrologEpilogCodeInserterID, new RegionsPass(Shared, Copy));
    const bool HasFixup = Config.getTM<TargetMachine>().Options.EnableCFIFixup;
    Config.insertPass(HasFixup ? &CFIFixup::ID : &LiveDebugValuesID, new RegionsPass(Shared, Mend));
  }

  [[nodiscard]] StringRef getPassName() const override { return "Kempe Frame Regions"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    if (Which == Plan)
      Usage.addRequired<MachineBlockFrequencyInfoWrapperPass>();
    if (Which == Mend)
      Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (Which == Plan)
      return Shared->plan(MF, getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI());
    return Which == Copy ? Shared->copy(MF) : Shared->mend(MF);
  }

private:
  static inline std::array<char, 3> IDs{};
  std::shared_ptr<Regions> Shared;
  Step Which;
};

} // namespace kempe
