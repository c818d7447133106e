// Concept search by label, synonym, alternative id, or id as a CURIE or IRI.

class ConceptSearchIndex {
  constructor({ ids, labels, synonyms, alternativeIds, namespaces }) {
    Object.assign(this, { ids, namespaces });
    this.names = ids.map((id, concept) => [labels[concept], ...synonyms[concept], id, ...alternativeIds[concept]]);
    this.normalizedNames = this.names.map((names) => names.map(normalizeText));
  }

  /** Returns the concepts that contain every token of `rawQuery`, best first, each with its best matching name or id. */
  search(rawQuery) {
    const query = compressIri(rawQuery, this.namespaces), normalizedQuery = normalizeText(query), tokens = normalizedQuery.split(" ");
    const escapedTokens = tokens.map((token) => token.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    const createTokenMatcher = (suffixPattern) => {
      const patterns = escapedTokens.map((token) => new RegExp(`(?<![\\p{L}\\p{N}])${token}${suffixPattern}`, "u"));
      return (text) => patterns.every((pattern) => pattern.test(text));
    };
    const matchesSubstrings = createQueryMatcher(query),
      matchesTokens = createTokenMatcher("(?![\\p{L}\\p{N}])"),
      matchesPrefixes = createTokenMatcher("");
    // A name's rank is the index of the first predicate that it satisfies.
    const rankPredicates = [
      (_, name) => name === query,
      (text) => text === normalizedQuery,
      (text) => text.endsWith(`#${normalizedQuery}`) || text.endsWith(`/${normalizedQuery}`),
      matchesTokens, matchesPrefixes, matchesSubstrings, () => true,
    ];
    const hits = this.normalizedNames.flatMap((texts, concept) => {
      if (!matchesSubstrings(texts.join(" "))) return [];
      const names = this.names[concept],
        ranks = texts.map((text, index) => rankPredicates.findIndex((predicate) => predicate(text, names[index])));
      const rank = ranks.reduce((a, b) => Math.min(a, b)), nameIndex = ranks.indexOf(rank);
      return [{ concept, rank, name: names[nameIndex], isLabel: nameIndex === 0 }];
    });
    return hits.sort((a, b) => a.rank - b.rank || b.isLabel - a.isLabel || a.name.length - b.name.length);
  }
}
