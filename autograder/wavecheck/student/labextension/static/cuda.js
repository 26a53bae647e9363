// CUDA inside a Python string, or in a cell that starts with %%cuda, is edited as C.

/** The stretches of a Python string that are C, or null unless it is triple-quoted and holds CUDA. */
function stringRanges(text, start) {
  const opening = /^[a-z]*("""|''')/i.exec(text);
  if (!opening || !/__global__|__device__/.test(text)) return null;
  return cudaRanges(text, start, opening[0].length, text.endsWith(opening[1]) ? text.length - 3 : text.length);
}

/** The stretches of a cell that are C, or null unless it starts with %%cuda. */
function cellRanges(text) {
  const opening = /^%%cuda\b.*\n(?=[^])/.exec(text);
  return opening && cudaRanges(text, 0, opening[0].length, text.length);
}

/** The stretches of `text` between `from` and `end` that the C++ grammar is to see, counted from `start`. */
function cudaRanges(text, start, from, end) {
  const ranges = [];
  // A C++ grammar would take CUDA's qualifiers for types and lose its place, so it never sees them, nor <<<>>>.
  const commentOrQualifier = /\/\/.*|\/\*[^]*?\*\/|(\b__(?:global|device|host|shared|constant|restrict|forceinline)__\b|<<<.*?>>>)/g;
  for (const match of text.matchAll(commentOrQualifier)) {
    if (!match[1]) continue;
    ranges.push({ from: start + from, to: start + match.index });
    from = match.index + match[0].length;
  }
  ranges.push({ from: start + from, to: start + end });
  return ranges.filter((range) => range.from < range.to);
}

/** Nest C++ in the cells' Python grammar: colours, indentation and Ctrl+/ then all follow C inside a kernel. */
export default async function (borrow) {
  const { IEditorLanguageRegistry } = await borrow("@jupyterlab/codemirror");
  const { LanguageSupport } = await borrow("@codemirror/language");
  const { parseMixed } = await borrow("@lezer/common");
  return {
    id: "wavefronts:cuda",
    description: "Edits the CUDA inside a Python string as C.",
    autoStart: true,
    requires: [IEditorLanguageRegistry],
    activate(app, languages) {
      // A notebook is IPython only once its kernel has said so. Fresh from the disk, it is plain Python.
      for (const spec of ["text/x-ipython", "text/x-python"].map((type) => languages.findByMIME(type))) {
        const loadPython = spec.load.bind(spec);
        spec.load = async () => {
          const python = await loadPython();
          const { parser } = (await languages.getLanguage("text/x-c++src")).support.language;
          const wrap = parseMixed((node, input) => {
            const overlay = node.type.isTop
              ? cellRanges(input.read(0, input.length))
              : node.name === "String" && stringRanges(input.read(node.from, node.to), node.from);
            return overlay ? { parser, overlay } : null;
          });
          return new LanguageSupport(python.language.configure({ wrap }), python.support);
        };
      }
    },
  };
}
