/** Something wrong with what the user wrote. The message names the cause and, where there is one, the remedy. */
export interface Problem {
  /** The keys and indexes that lead to the fault, from the root of the document that was checked. */
  path: (string | number)[];
  message: string;
}

/** For a file in which a line says too little of the place, such as one with a conversation on each. */
export function withPath({ path, message }: Problem): Problem {
  return { path, message: path.length > 0 ? `${path.join(".")}: ${message}` : message };
}
