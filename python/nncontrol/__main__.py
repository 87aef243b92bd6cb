"""``python -m nncontrol``."""

from .cli import main

raise SystemExit(main())
