"""Any program: the request on standard input, the reply on standard output."""

from rebut.core.text import to_json
from rebut.llm.channels.programs import process
from rebut.llm.channels.programs.failures import exited, unless_out_of_quota
from rebut.llm.pictures import prompt_for_program
from rebut.llm.request import Envelope, Reply
from rebut.llm.tool_command import command_line


def wire(envelope: Envelope) -> bytes:
    tools = {"tools_command": command_line(envelope.tools_file)} if envelope.tools_file else {}
    document = envelope.request.document() | {"prompt": prompt_for_program(envelope)}
    return to_json({"id": envelope.id, **document, **envelope.folders, **tools}).encode()


def send(envelope: Envelope) -> Reply:
    env = process.environment_of(envelope, envelope.provider.api_key_env)
    ended = process.run(envelope, [], wire(envelope), envelope.settings_folder, env, envelope.hear)
    reply = Reply(process.bounded(ended.out))
    if ended.code:
        raise exited(ended, reply)
    return unless_out_of_quota(reply, envelope.request.stage)
