const line = (cells) => console.log(`| ${cells.join(' | ')} |`);

export const whole = (number) => Math.round(number).toLocaleString('en-US');
export const seconds = (number) => `${number.toFixed(number < 10 ? 2 : 1)} s`;
export const ratio = (number, base) => `${(number / base).toFixed(1)}x`;

/** Prints each row as it comes. A row maps headings to cells. */
export async function printTable(rows) {
  let headings;
  for await (const row of rows) {
    if (!headings) {
      headings = Object.keys(row);
      line(headings);
      line(headings.map(() => '---'));
    }
    line(headings.map((heading) => row[heading] ?? ''));
  }
  console.log();
}
