package patterns_test
import ("testing";"strings";"os")
func TestZZ(t *testing.T){
 for _,f:=range strings.Fields(os.Getenv("ZZ")){
 i,p:=judgeCorpus(t,f)
 t.Logf("%s interrupted %d passed %d",f,len(i),len(p))
 l:=i; if strings.Contains(f,"harm"){l=p; if os.Getenv("ALL")!=""{l=append(l,i...)}}
 for _,x:=range l{ if strings.Contains(x,"windows"){println(strings.Replace(x[strings.Index(x,".txt")+4:],"map[command:","",1))}}
}}
