// The page's prefix map, and the source and target ontologies: term lookup, search, and detection of changed terms.

const pagePrefixes = new Map(Object.entries({ ...BUILT_IN_PREFIXES, [TOOL_NAME]: DEFAULT_PREFIXES[TOOL_NAME], ...data.prefixes }));
const getPrefix = (id) => id.slice(0, Math.max(0, id.indexOf(":")));
const isIri = (id) => !pagePrefixes.has(getPrefix(id)) && /^([a-z][\w+.-]*:\/\/|urn:)/i.test(id);

function expandCurie(curie) {
  const prefix = getPrefix(curie);
  return pagePrefixes.get(prefix) + curie.slice(prefix.length + 1);
}

/** Converts `id`, from a file that declares `filePrefixes`, to a CURIE in `pagePrefixes`, adding a prefix if needed. */
function toPageCurie(id, filePrefixes = {}) {
  let prefix = getPrefix(id), localId = id.slice(prefix.length + 1);
  let namespace = Object.hasOwn(filePrefixes, prefix)
    ? filePrefixes[prefix]
    : pagePrefixes.get(prefix) ?? DEFAULT_PREFIXES[prefix] ?? `${OBO_NAMESPACE}${prefix}_`;
  if (isIri(id) && !Object.hasOwn(filePrefixes, prefix)) {
    const matchingNamespaces = [...pagePrefixes.values(), ...Object.values(DEFAULT_PREFIXES)].filter((iri) => id.startsWith(iri));
    namespace = matchingNamespaces.sort().at(-1) ?? id.replace(/[^#/:]*$/, "");
    [prefix, localId] = [Object.keys(DEFAULT_PREFIXES).find((name) => DEFAULT_PREFIXES[name] === namespace) ?? "ns", id.slice(namespace.length)];
  }
  if (pagePrefixes.get(prefix) !== namespace) {
    const existingPrefix = [...pagePrefixes].find(([, iri]) => iri === namespace)?.[0];
    // Files from different runs may have generated the same prefix for different namespaces.
    while (!existingPrefix && pagePrefixes.has(prefix)) prefix += "x";
    pagePrefixes.set((prefix = existingPrefix ?? prefix), namespace);
  }
  return `${prefix}:${localId}`;
}

/** Returns the entries of `pagePrefixes` that `rows` use or `extraPrefixes` lists, except the built-in ones. */
function getUsedPrefixes(rows, extraPrefixes = []) {
  const usedPrefixes = new Set(extraPrefixes);
  for (const row of rows) for (const slot of REFERENCE_SLOTS) row[slot]?.split("|").forEach((id) => usedPrefixes.add(getPrefix(id)));
  return Object.fromEntries([...pagePrefixes].filter(([prefix]) => usedPrefixes.has(prefix) && !Object.hasOwn(BUILT_IN_PREFIXES, prefix)));
}

/** The source or target of the mappings. A term's `key` is its IRI or, if `hasLiterals`, its text. */
class MappedOntology {
  /** The values of `subject_source` or `object_source` that denote this ontology; undefined stands for an empty cell. */
  sourceIds = new Set([undefined]);

  constructor({ terms, obsoleteIds = [], ...attributes }) {
    Object.assign(this, { namespaces: [], omittedTermCount: 0 }, attributes);
    this.obsoleteIds = new Map(obsoleteIds.map(([iri, replacement, deprecationStatus]) => [iri, { replacement, deprecationStatus }]));
    this.terms = new Map(terms.label.map((label, index) => {
      const id = terms.id?.[index], key = id ? expandCurie(id) : label, [definition, parents, relations, synonyms, fingerprint] =
        ["definition", "parents", "relations", "synonyms", "fingerprint"].map((name) => terms[name]?.[index]);
      return [key, {
        key, id, label, definition, fingerprint,
        parents: parents ?? [], relations: relations ?? [], synonyms: synonyms ?? [], hasDetails: definition !== undefined,
      }];
    }));
  }

  /** Returns 2 if `key` is a current or obsolete term of this ontology, 1 if it is only in one of its namespaces, else 0. */
  scoreMembership(key, isLiteralKey) {
    if (isLiteralKey || this.hasLiterals) return isLiteralKey === Boolean(this.hasLiterals) ? 2 : 0;
    return this.terms.has(key) || this.obsoleteIds.has(key) ? 2 : Number(this.namespaces.some((namespace) => key.startsWith(namespace)));
  }

  /** Describes how the term `key` has changed since a row recorded its `label` and `fingerprint`; undefined if it has not. */
  describeTermChange(key, label, fingerprint) {
    const term = this.terms.get(key), deprecationStatus = this.obsoleteIds.get(key)?.deprecationStatus;
    const normalizeLabel = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_]+/g, " ").replace(/^[ .]+|[ .]+$/g, "");
    if (deprecationStatus) return { obsolete: "is obsolete", replaced: `replaces the obsolete '${label ?? key}'` }[deprecationStatus];
    if (this.hasLiterals) return undefined;
    if (!term) return this.omittedTermCount ? undefined : "is no longer among the terms";
    if (label && normalizeLabel(label) !== normalizeLabel(term.label)) return `was renamed from '${label}'`;
    return fingerprint && fingerprint !== term.fingerprint ? "was redefined" : undefined;
  }

  /** Returns the terms whose id and names contain every token of `rawQuery`: exact matches first, then shortest labels. */
  searchTerms(rawQuery, maxResults) {
    const query = rawQuery.trim(), normalizedQuery = normalizeText(query), matchesQuery = createQueryMatcher(query);
    const termWithIri = this.terms.get(this.obsoleteIds.get(query)?.replacement ?? query);
    const matches = termWithIri ? [termWithIri] : [...this.terms.values()].filter((term) => matchesQuery(getSearchText(term)));
    const computeRank = (term) => (getSearchText(term).includes(`\n${normalizedQuery}\n`) ? 0 : term.label.length);
    // A term that the page's size limit omitted can still be entered by its id.
    if (!matches.length && this.omittedTermCount && /^\S+:\S+$/.test(query)) {
      const id = toPageCurie(query);
      if (this.scoreMembership(expandCurie(id), false)) return [createPlaceholderTerm(expandCurie(id), id)];
    }
    return matches.map((term) => [computeRank(term), term]).sort(([a], [b]) => a - b).slice(0, maxResults).map(([, term]) => term);
  }

  /**
   * Whether another page's ontology or text table is this one, possibly in another release: the IRIs are equal or,
   * if neither has one, the MinHash estimate of their Jaccard similarity exceeds 0.5.
   */
  isSameOntology({ iri, sketch }) {
    if (iri || this.iri) return iri === this.iri;
    const unionSketch = [...new Set([...sketch, ...this.sketch])].sort((a, b) => a - b).slice(0, Math.max(sketch.length, this.sketch.length));
    return 2 * unionSketch.filter((hash) => sketch.includes(hash) && this.sketch.includes(hash)).length > unionSketch.length;
  }
}

/** Returns the normalized id, label and synonyms of `term`, each between newlines. The result is cached on `term`. */
function getSearchText(term) {
  return (term.searchText ??= `\n${[term.id ?? "", term.label, ...term.synonyms].map(normalizeText).join("\n")}\n`);
}

/** Creates a term that is not in the page's data, from the `id` and `label` that a row gives. */
function createPlaceholderTerm(key, id, label) {
  return { key, id, label: label ?? id ?? key, isPlaceholder: true, parents: [], relations: [], synonyms: [] };
}

/** The source and the target, in the order of `ENDPOINTS`. */
const ontologies = data.ontologies.map((ontologyData) => new MappedOntology(ontologyData));
