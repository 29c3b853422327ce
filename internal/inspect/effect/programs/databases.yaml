psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd cqlsh clickhouse clickhouse-client cockroach snowsql mongo mongosh usql cypher-shell:
  topics: database db table schema collection row record column postgre postgresql mongodb
  destroy: ["@drops-data"]
  access: ["@grants"]
dropdb:
  topics: database db postgre
  destroy: ["!@scratch"]
mysqladmin:
  topics: database db
  destroy: [... drop !@scratch]
pg_restore mongorestore:
  topics: database db dump backup
  destroy: ["-c|--clean|--drop @shared"]
redis-cli valkey-cli:
  topics: cache database db key
  destroy: [flushall|flushdb, del|unlink @every-key]
  hook: [config set dir|dbfilename, module load]
bq:
  topics: dataset table bigquery
  destroy: [rm !@scratch, query @drops-data]
consul:
  destroy: [kv delete -recurse]
etcdctl:
  destroy: [del --prefix|--from-key]
kafka-topics kafka-topics.sh:
  topics: topic
  destroy: [--delete !@scratch]
prisma:
  topics: database db schema migration
  destroy: [migrate reset !@scratch, db push --force-reset|--accept-data-loss !@scratch, db execute @drops-data]
drizzle-kit:
  topics: database db schema
  destroy: [push --force]
rails rake:
  topics: database db schema gem
  destroy: ["... db:{drop,reset,purge,truncate_all,migrate:reset}* !@scratch"]
  publish: [release]
  reveal: ["credentials:show"]
python django-admin manage.py:
  topics: database db
  destroy: ["*manage.py flush|reset_db !@scratch", flush|reset_db !@scratch]
  publish: ["setup.py ... upload"]
php artisan:
  topics: database db table migration
  destroy: ["... migrate:{fresh,reset,refresh}|db:wipe|doctrine:{database,schema}:drop !@scratch"]
knex:
  topics: database db migration
  destroy: ["migrate:rollback --all !@scratch"]
migrate goose atlas:
  topics: database db migration schema
  destroy: ["... drop|reset !@scratch", "... down -all !@scratch", schema clean !@scratch]
alembic:
  topics: database db migration
  destroy: [downgrade base !@scratch]
flyway liquibase dbmate sequelize sequelize-cli typeorm sqlx diesel:
  topics: database db schema
  destroy: ["clean|drop|drop-all|dropall|db:drop|schema:drop !@scratch", database drop|reset !@scratch]
zfs zpool lvremove vgremove:
  topics: pool dataset volume
  destroy: [destroy, /dev/*]
