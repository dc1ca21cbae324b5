/** A syntax tree without the parts that carry no meaning. Two spellings of the same code have the same outline. */
export interface Outline {
  label: string;
  children: Outline[];
  /** Its role in its parent. */
  field?: string | null;
  /** Whether it is a sequence that may gain children: a block of statements, or a literal list or table. */
  isOpen?: boolean;
  /** What it defines, when a later sibling of the same name would replace it. */
  name?: string | undefined;
  /** The siblings whose meaning changes when this one is added: those after a `return`, or all beside `skip: true`. */
  affects?: "later" | "all" | undefined;
}

export function leaf(label: string): Outline {
  return { label, children: [] };
}

export function sequence(label: string, children: Outline[]): Outline {
  return { label, children, isOpen: true };
}

/**
 * Whether `after` is `before` with nothing but additions to its open sequences. Each old child takes the first new one
 * that fits, which never spoils a later match. No node of `after` is visited twice, so the time is linear.
 */
export function isExtension(before: Outline, after: Outline): boolean {
  if (before.label !== after.label || !before.isOpen !== !after.isOpen) return false;
  const old = before.children;
  if (!after.isOpen && old.length !== after.children.length) return false;
  const names = new Set<string>();
  let kept = 0;
  for (const child of after.children) {
    const next = old[kept];
    if (next && (after.isOpen || next.field === child.field) && isExtension(next, child)) {
      kept++;
      if (child.name) names.add(child.name);
    } else if (!after.isOpen || (child.name && names.has(child.name))) return false;
    else if (child.affects === "all" || (child.affects === "later" && next)) return false;
  }
  return kept === old.length;
}
