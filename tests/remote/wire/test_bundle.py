import io
import subprocess
import sys
import zipfile

from jupyter_gpufarm.remote.wire import bundle

# Prints each file that has to be compiled.
IMPORT = """
import sys
sys.path.insert(0, sys.argv[1])
sys.addaudithook(lambda event, args: event == "compile" and print(args[1]))
from jupyter_gpufarm.remote.spawn import template
print(template.main.__code__.co_filename)
"""


def test_a_worker_compiles_only_a_file_that_differs_from_its_bytecode(tmp_path):
    zipfile.ZipFile(io.BytesIO(bundle.archive())).extractall(tmp_path)
    spawn = tmp_path / "jupyter_gpufarm/remote/spawn"
    (spawn / "warming.py").write_text((spawn / "warming.py").read_text() + "# edited")
    command = [sys.executable, "-I", "-S", "-c", IMPORT, tmp_path]
    printed = subprocess.check_output(command, text=True).splitlines()
    files = [line for line in printed if "jupyter_gpufarm" in line]
    assert files == [str(spawn / "warming.py"), str(spawn / "template.py")]
