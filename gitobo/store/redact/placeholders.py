"""What documentation, templates and source code write where a secret would go."""

import re

from gitobo.store.redact.escapes import Decoded

_PLACEHOLDER = r"""(?x)
    \$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:]+|[0-9])                # a shell variable
  | [$\#%@]?[{(<\[].*[})>\]]s? | \$[{(].* | %[sv] | %\w+%   # a field of a template
  | [*xX.…•_\#?-]+                                          # a mask
  | [A-Z]+(?:_[A-Z]+)+                                      # a constant's name
  | (?i: [a-z_.-]*(?:base64|b64|oauth2)[a-z_.-]* )          # a description
  | (?i: (?:[a-z]+[_.-]|your|my|the|db|user|proxy|api|access){0,3}
         (?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|redacted|hidden|masked)(?:[_-]?here)? )
"""


def is_placeholder(text: str) -> bool:
    return any(re.fullmatch(_PLACEHOLDER, spelling) for spelling in (text, Decoded(text).text))
