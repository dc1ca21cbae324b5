// The images that a command leaves in $OMS_IMAGES. They are all that outlasts its copy.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, statsOf } from "../platform/folders.ts";
import { imageTypeOf } from "../platform/images.ts";
import { oneLine } from "../platform/text.ts";

/** In base64, an image of this size is the 5 MB that a provider takes. */
export const IMAGE_LIMITS = { images: 6, imageMb: 3.75 };
const MAX_REFUSALS = 5;

export interface CommandImage {
  name: string;
  mediaType: string;
  image: Buffer;
}

/** Call it once the command has ended. It follows no link, which could lead to a file that the sandbox hides. */
export function collectImages(folder: string): { images: CommandImage[]; refusals: string[] } {
  const names = statsOf(folder)?.isDirectory() ? entriesOf(folder).map(({ name }) => name) : [];
  const images: CommandImage[] = [];
  const refusals: string[] = [];
  for (const name of names.sort()) {
    const isFull = images.length === IMAGE_LIMITS.images;
    const read = isFull ? `one command returns at most ${IMAGE_LIMITS.images} images` : readImage(join(folder, name));
    if (typeof read !== "string") images.push({ name: oneLine(name, 100), ...read });
    else if (refusals.length < MAX_REFUSALS) refusals.push(`${oneLine(name, 100)} is not shown: ${read}.`);
  }
  return { images, refusals };
}

/** The image, or why it is none. */
function readImage(path: string): Omit<CommandImage, "name"> | string {
  const stats = statsOf(path);
  if (!stats?.isFile() || !(stats.mode & 0o400)) return "it is not an ordinary, readable file";
  if (stats.size > IMAGE_LIMITS.imageMb * 1e6) return `it is larger than ${IMAGE_LIMITS.imageMb} MB`;
  const image = readFileSync(path);
  const mediaType = imageTypeOf(image);
  return mediaType ? { mediaType, image } : "it is no PNG, JPEG, GIF or WebP image";
}
