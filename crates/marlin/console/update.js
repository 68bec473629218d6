// The banner that tells of a new release.
