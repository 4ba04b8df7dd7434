import subprocess
import sys

SCRIPT = """
import sys
import evals_pipeline.stages.crew.preloaded
import openai

openai.AsyncOpenAI(api_key="none")
assert "openai.types.responses.response" not in sys.modules

from openai.types.responses import Response
assert openai.types.responses.Response is Response
assert openai.types.Model(id="m", created=0, object="model", owned_by="us").id == "m"
assert openai.OpenAI(api_key="none").responses.create
"""


def test_a_worker_puts_off_the_sdks_types_and_a_teams_code_still_gets_them():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
