// SPDX-License-Identifier: MIT

// The kinds of code that page_numbers.c writes.
const STEP_UP = 0;
const DOUBLE_FOLLOWS = 2;
const REPEATS = 3;

/** @param {ArrayBuffer} buffer @param {number} count */
function unpackNumbers(buffer, count) {
  const bytes = new Uint8Array(buffer);
  const view = new DataView(buffer);
  const numbers = new Float64Array(count);
  let last = 0;
  for (let at = 0, filled = 0; at < bytes.length; ) {
    let byte = bytes[at++];
    const kind = byte & 3;
    // JavaScript's shifts stop at 32 bits.
    let amount = (byte & 0x7f) >> 2;
    for (let weight = 32; byte & 0x80; weight *= 128) {
      byte = bytes[at++];
      amount += (byte & 0x7f) * weight;
    }
    if (kind === REPEATS) {
      const value = numbers[filled - 1];
      while (amount-- > 0) numbers[filled++] = value;
    } else if (kind === DOUBLE_FOLLOWS) {
      numbers[filled++] = view.getFloat64(at, true);
      at += 8;
    } else {
      numbers[filled++] = last += kind === STEP_UP ? amount : -amount;
    }
  }
  return numbers;
}

/** @param {string} base64 */
function gunzip(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

/** @returns {Promise<Report>} */
export async function loadReport() {
  const packed = document.getElementById("numbers");
  const buffer = await gunzip(packed?.textContent ?? "");
  const numbers = unpackNumbers(buffer, Number(packed?.dataset.count));
  return JSON.parse(document.getElementById("report")?.textContent ?? "", (_, value) =>
    value?.column ? numbers.subarray(value.column[0], value.column[1]) : value,
  );
}
