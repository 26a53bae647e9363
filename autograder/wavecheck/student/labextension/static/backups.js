// Keep a copy of typing that would otherwise be discarded.

const KEPT = "previous"; // as in student/workspace.py

/** Write a notebook into the folder of old copies, which lies beside the lesson's own folder. Return its path. */
export async function keepCopy(contents, lessonPath, notebook) {
  const parts = lessonPath.split("/");
  const folder = [...parts.slice(0, -2), KEPT].join("/");
  const stem = parts.at(-1).replace(/\.ipynb$/, "");
  await contents.save(folder, { type: "directory" });
  const taken = (await contents.get(folder)).content.map(({ name }) => name);
  let number = 1;
  while (taken.includes(`${stem}-unsaved-${number}.ipynb`)) number += 1;
  const path = `${folder}/${stem}-unsaved-${number}.ipynb`;
  await contents.save(path, { type: "notebook", format: "json", content: notebook });
  return path;
}
