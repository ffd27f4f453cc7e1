export function isPattern(text: string): boolean {
  return /[*?]/.test(text);
}

/** `*` stands for any text and `?` for one character, letter case aside. A regular expression could backtrack for hours. */
export function patternMatcher(pattern: string): (name: string) => boolean {
  const wanted = [...pattern.toLowerCase()];
  return (name) => {
    const letters = [...name.toLowerCase()];
    let [at, star, resume] = [0, -1, 0];
    for (let index = 0; index < letters.length; ) {
      if (wanted[at] === "*") [star, resume] = [at++, index];
      else if (wanted[at] === "?" || wanted[at] === letters[index]) [at, index] = [at + 1, index + 1];
      else if (star < 0) return false;
      else [at, index] = [star + 1, ++resume];
    }
    return wanted.slice(at).every((letter) => letter === "*");
  };
}
