// SPDX-License-Identifier: MIT

/** @param {string} id of an element that holds zlib data in base64 */
async function unpack(id) {
  const packed = await fetch(`data:;base64,${document.getElementById(id)?.textContent}`);
  return new Response(packed.body?.pipeThrough(new DecompressionStream("deflate")));
}

/** @returns {Promise<Report>} */
export async function loadReport() {
  const [json, numbers] = await Promise.all([unpack("report"), unpack("numbers")]);
  const all = new Float64Array(await numbers.arrayBuffer());
  return JSON.parse(await json.text(), (_, value) =>
    value?.column ? all.subarray(value.column[0], value.column[1]) : value,
  );
}
