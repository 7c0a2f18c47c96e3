"""Drafts a spec that suits a data file or a git repository.

`drafting.draft` reads the file into a `preview.DataPreview`, and offers it to each kind of starter
in turn. A kind is one module, such as `effort`, whose function `propose` returns a
`proposal.Proposal` or None. `names` holds the words by which they recognise columns.
`repositories` drafts the spec for a folder.
"""

from reducta.starter.drafting import Draft, draft, spec_name
from reducta.starter.repositories import draft_repository, find_repository, repository_name

__all__ = ["Draft", "draft", "draft_repository", "find_repository", "repository_name", "spec_name"]
