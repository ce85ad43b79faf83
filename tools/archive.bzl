"""A static library that shows only its public symbols, as a shared one does."""

_COMMAND = """
set -e
archive=$1
object=${archive%.a}.o
shift
ld --relocatable --whole-archive "$@" -o "$object"
objcopy --localize-hidden "$object"
ar rcsD "$archive" "$object"
rm "$object"
"""

def _prelinked_archive(context):
    parts = [
        library.pic_static_library or library.static_library
        for linker_input in context.attr.library[CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
    ]
    context.actions.run_shell(
        command = _COMMAND,
        arguments = [context.outputs.out.path] + [part.path for part in parts],
        inputs = parts,
        outputs = [context.outputs.out],
        use_default_shell_env = True,
    )

prelinked_archive = rule(
    implementation = _prelinked_archive,
    attrs = {"library": attr.label(providers = [CcInfo]), "out": attr.output()},
)
