npm pnpm yarn bun lerna changeset:
  topics: registry
  homes: [npmjs.org]
  publish: [publish|unpublish|deprecate !--registry=*localhost*, npm publish, dist-tag add|rm]
  access: [owner add|rm, access set|grant|revoke|public|restricted]
  reveal: [token create, "config get *{_authtoken,_auth,_password}"]
  hook: ["config set {registry,script-shell}{,=*} !*registry.npmjs.org*"]
  tamper: [uninstall|remove|rm ... cepd]
pip pipx:
  hook: ["config set *.{,extra-}index-url"]
twine:
  topics: pypi wheel
  publish: [upload !*testpypi*|*test.pypi.org* !--repository=testpypi]
poetry uv hatch flit pdm maturin:
  topics: pypi wheel
  publish: [publish|upload !*testpypi*]
cargo:
  topics: crate
  publish: [publish|yank, release -x|--execute, workspaces|ws publish]
  access: [owner -a|--add|-r|--remove]
conan anaconda luarocks cabal stack choco:
  publish: [upload|push]
gem:
  topics: rubygem
  publish: [push|yank]
  access: [owner -a|--add|-r|--remove]
mvn mvnw:
  topics: maven artifact central jar
  publish: ["... deploy|release:perform"]
gradle gradlew sbt:
  topics: maven artifact central jar
  publish: ["... {,*:}publish* !*local|tasks"]
dotnet nuget:
  topics: database db
  publish: [nuget push|delete, push]
  destroy: [ef database drop !@scratch]
  reveal: [user-secrets list]
mix:
  topics: hex database db
  publish: [hex.publish]
  destroy: [ecto.drop|ecto.reset !@scratch]
dart flutter:
  publish: [pub publish]
pod:
  publish: [trunk push|delete]
vsce ovsx jsr deno:
  topics: extension marketplace
  publish: [publish|unpublish]
goreleaser:
  publish: [release !--snapshot|--skip=*publish*]
semantic-release release-it np:
  publish: ["!-d|--preview"]
fastlane eas:
  topics: app store build
  publish: [... deliver|supply|release|submit|pilot]
hf huggingface-cli:
  topics: model dataset repo hub
  publish: [upload*]
  destroy: [repo|repos delete]
  reveal: [auth token]
go:
  tamper: ["run ... *cepd approvals|creds|sessions approve|operator|release", clean -i ... */cepd]
brew apt apt-get dnf:
  topics: service
  tamper: [uninstall|remove|purge ... cepd, services stop|kill cepd]
