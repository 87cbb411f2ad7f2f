/** What runs saw and wrote down for later ones. */
export interface RunRecord {
  readonly version: number;
}

export function parseRecord(text: string): RunRecord | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
