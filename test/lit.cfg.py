import os

import lit.formats

build = lit_config.params["build"]

config.name = "Edgewise"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["python"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(build, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), lit_config.params["llvm_tools"], os.environ["PATH"]]
)
config.substitutions.append(
    (
        "%mpirun",
        "mpirun --quiet --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader",
    )
)
config.substitutions.append(("%examples", os.path.join(config.test_source_root, "..", "examples")))
