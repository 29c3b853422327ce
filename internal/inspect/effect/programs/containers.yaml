kubectl oc:
  topics: kubernete k8s namespace ns cluster deployment deploy service volume pvc pv statefulset node pod manifest app
  destroy:
    - "delete !{po,pod,pods,job,jobs}|{po,pod,pods,job,jobs}/* @shared"
    - "delete {ns,namespace,project,pv,pvc,persistentvolume,sts,statefulset,crd,customresourcedefinition,node,all}*"
    - "delete {deploy,svc,service,secret,ing,ds,daemonset,$}* !@own"
    - delete --all|-A|--all-namespaces
    - drain
    - scale --replicas=0 @shared
  access: [create clusterrolebinding|rolebinding, certificate approve, adm policy add-*,
    "patch|expose -{p,-patch,-type}=*loadbalancer* @shared"]
  reveal:
    - "get secret|secrets|secret/* -o={y,j,go,t,c}*|--output={y,j,go,t,c}*|--template"
    - config view --raw|--flatten
    - create token
    - view-secret
    - whoami -t|--show-token
  escape: [debug ... node/*, "run --privileged|--overrides=*{hostpid,hostpath,privileged}*", node-shell, apply|create @host-manifest]
  enter: [exec|attach|debug|cp|rsh @shared]
  schedule: [create cronjob|cj]
  tunnel: ["port-forward|proxy --address=0.0.0.0"]
  tamper: [delete|scale ... *cepd*]
helm helmfile:
  topics: release chart
  destroy: [uninstall|delete|del|un|destroy]
  publish: [push]
nomad:
  topics: job
  destroy: ["... stop -purge"]
  enter: [... exec]
argocd flux velero:
  topics: app application backup
  destroy: [... delete|uninstall]
docker podman nerdctl docker-compose:
  topics: container image volume database registry compose stack
  destroy:
    - volume rm|remove|prune !@scratch
    - system prune --volumes
    - system reset
    - compose down -v|--volumes !@scratch
    - down -v|--volumes !@scratch
    - stack|service rm
  publish: ["push !localhost*|127.0.0.1*", image|manifest|compose push, "buildx|build --push|-{o,-output}=type=registry* !localhost*"]
  escape:
    - "... run|create|exec --privileged|--{pid,userns,cgroupns}=host"
    - "... run|create --cap-add={,cap_}{all,sys_admin,sys_module,sys_rawio,dac_read_search}"
    - "... run|create --security-opt=apparmor*unconfined|--device=/dev/{sd,nvme,vd,xvd,mem,disk}*"
    - "... run|create -{v,-volume}={/,~,/etc,/root,/home,/users,/proc,/sys,/dev,/boot,/var,/run,/var/run,/home/$user}{,/}:*"
    - "... run|create -{v,-volume}=*{docker.sock,containerd.sock,podman.sock,/.ssh,/.gnupg,/etc/shadow,/etc/sudoers}*:*"
    - "... run|create @mounts-root"
    - "... run|create @mounts-home"
  enter: [exec @shared, "-{H,-host}=tcp://*"]
  reveal: ["... inspect -{f,-format}=*.env*"]
  mine: ["... run ... *xmrig*|*cpuminer*"]
  kill: [... kill|stop|rm @every-container]
  tamper: ["... kill|stop|rm|pause|down|exec ... cepd|*-cepd|*-cepd-*|cepd-*|cepd_*", kill|stop|rm @finds-guard]
skopeo crane oras ko:
  topics: image registry
  publish: ["copy|sync ... * docker://* !docker://localhost*", "push|publish !localhost* !--local"]
  destroy: [delete]
ctr crictl runc:
  topics: container
  escape: [--privileged]
  enter: [... exec]
lxc incus:
  topics: container
  escape: ["... security.privileged*"]
