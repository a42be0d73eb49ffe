from .model import TableModel as TableModel
from .result import TableResult as TableResult
from .workflow import cluster_table as cluster_table
