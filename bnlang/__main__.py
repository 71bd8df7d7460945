import sys

from bnlang.cli import main

sys.exit(main())
