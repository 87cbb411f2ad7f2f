// Names, labels and messages come from the cluster or the policy, and must stay text wherever they are shown.

/** Control characters, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

const asCode = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that a terminal will only print. */
export const plain = (text: string): string => text.replace(UNSAFE, asCode);

export const toJson = (value: unknown): string => plain(JSON.stringify(value));

export const html = (text: string): string =>
  plain(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** Inside a code span nothing is markup, a link or a mention. Only a backtick, or in a table a pipe, could end it. */
export const markdownCode = (text: string): string =>
  text === '' ? '' : `\`${plain(text).replace(/[`|<]/g, asCode)}\``;

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;

/** The address, within the HTML page, of a search. */
export const searchLink = (query: string): string => html(`#${new URLSearchParams({ q: plain(query) })}`);
