# A tool that is no shell. Its name is the first operand, without the server's and with "_" for "-". Its arguments follow as name=value.
(tool):
  topics: repo repository project database db table schema collection bucket cluster namespace stack volume row record column
  destroy:
    - "@drops-data"
    - "{,*_}{delete,drop,destroy}_{repo,repository,project,database,table,collection,bucket,cluster,namespace,stack,volume}"
    - "{,*_}{repo,repository,project,database,bucket,cluster,namespace,stack,volume}_{delete,destroy}"
  access: ["@grants", "{,*_}{update,edit}_{repo,repository} ... private=false|visibility=public"]
  schedule: [croncreate ... durable=true]
# A program that has no entry. Most services' commands are built alike.
(other):
  topics: bucket database db cluster instance volume namespace stack project
  destroy:
    - "{bucket,database,db,cluster,instance,volume,namespace,stack,project}{,s} delete|destroy|drop|purge !@scratch"
    - "delete|destroy|drop {bucket,database,db,cluster,instance,volume,namespace,stack,project} !@scratch"
# Their words are text, or their clusters are made to be thrown away.
echo printf kind k3d minikube: {}
