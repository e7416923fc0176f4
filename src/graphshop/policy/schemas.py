"""The typed graphs that a policy may read, by the version that its file names."""

from graphshop.policy.fab_features import FAB
from graphshop.policy.shop_features import SHOP

SCHEMAS = {schema.version: schema for schema in (SHOP, FAB)}
