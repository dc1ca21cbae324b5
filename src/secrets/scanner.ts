export interface Document {
  /** A path, or a description such as "the message of commit 1a2b3c4". */
  name: string;
  text: string;
}

/** Holds the secret itself, so it never leaves this folder. */
export interface Hit {
  document: Document;
  rule: string;
  line: number;
  secret: string;
}

export interface Scanner {
  name: "secretlint" | "gitleaks";
  /** Throws when it cannot vouch for having read every document. */
  scan(documents: readonly Document[]): Promise<Hit[]>;
}
