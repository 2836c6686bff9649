// The packed views at the end of the page; see data.c. Each is unpacked only when it is shown.

let store;

/** {view: its index, left_out} for the case of that anchor. */
export function viewsOf(anchor) {
  store ??= JSON.parse(document.getElementById("data").textContent);
  return store.cases[anchor] ?? { left_out: true };
}

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).json();
}

/** An object with those of the named views that the case has. */
export async function load(anchor, ...names) {
  const views = viewsOf(anchor);
  const present = names.filter((name) => name in views);
  const values = await Promise.all(present.map((name) => unpack(store.blobs[views[name]])));
  return Object.fromEntries(present.map((name, i) => [name, values[i]]));
}
