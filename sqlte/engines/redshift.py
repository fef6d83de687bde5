"""Redshift. A job is one transaction."""

from sqlte.engines.postgres_family import PostgresFamily


class Redshift(PostgresFamily):
    dialect = "redshift"
    can_keep = True
