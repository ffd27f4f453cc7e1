/** Apart from the code that reads these forms, so that --help need not load it. */
export const SHORTHAND_HELP = `A connection is one of:
  "Server=host;Database=name;User Id=…;Password=…"   SQL Server
  postgres://login:password@host/database            PostgreSQL
  shop.db, or sqlite:PATH                            SQLite
  https://ACCOUNT.blob.core.windows.net              Blob Storage or ADLS Gen2; or its connection string
  ./lake, or folder:PATH                             a folder
  sqlserver, postgres or blob                        that type, with its string left for you to put in .env`;
