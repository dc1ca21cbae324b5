/** The formats that both providers take, by their first bytes. */
const FORMATS = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s };

/** Null for anything else. */
export function imageTypeOf(data: Buffer): string | null {
  const [format] = Object.entries(FORMATS).find(([, start]) => start.test(data.toString("latin1", 0, 12))) ?? [];
  return format ? `image/${format}` : null;
}
