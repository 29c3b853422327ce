// Finds what a reader would not see, or would see as something else.

// Controls, direction overrides, zero-width and unassigned characters, and every space but the plain one.
const unseen = String.raw`[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC]--[ \t\n]]`;
// One selector after an emoji only picks its colour form.
const emojiForm = String.raw`(?<=\p{Extended_Pictographic})\uFE0F`;
const run = String.raw`(?:(?!${emojiForm})${unseen})+`;
const inText = new RegExp(`(${run})`, 'v');
const inName = new RegExp(String.raw`(${run}|[\t\n]+|^ +| +$| {2,})`, 'v');

// Splits text so that the odd parts are the unseen runs. In a name, line breaks and odd spacing count too.
export const splitUnseen = (text, isName) => text.split(isName ? inName : inText);

const familiar = { '\n': '\\n', '\r': '\\r', '\t': '\\t', ' ': '␣' };
const codePoint = (character) => familiar[character] ?? `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}`;

export function describeUnseen(text) {
  // Tag characters mirror ASCII: people see nothing, and models read them.
  const parts = text.matchAll(/[\u{E0020}-\u{E007E}]+|([^])\1*/gu);
  return Array.from(parts, ([part, repeated]) => {
    if (repeated) return part === repeated ? codePoint(part) : `${codePoint(repeated)}×${part.length / repeated.length}`;
    return `hidden text: ${Array.from(part, (tag) => String.fromCodePoint(tag.codePointAt(0) - 0xE0000)).join('')}`;
  }).join(' ');
}

// For places that hold no elements, such as a title.
export const spelledOut = (text) => splitUnseen(text).map((part, i) => (i % 2 ? `‹${describeUnseen(part)}›` : part)).join('');

export const hasUnseen = (text) => inText.test(text.replaceAll('\r\n', '\n'));

const lookalike = /[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Cherokee}]/u;

// The first few words that mix Latin letters with ones that can pass for them, each with such a letter's code.
export function mixedAlphabets(text) {
  const words = [...new Set(text.match(/[\p{L}\p{M}]{2,64}/gu))].filter((word) => lookalike.test(word) && /\p{sc=Latin}/u.test(word));
  return words.slice(0, 5).map((word) => `${word} (${codePoint(word.match(lookalike)[0])})`);
}
