// Command place_pod books a share of a card for a pod, then gives it back. See docs/callers.md.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"berth.dev/berth/shim/gen/berthv1"
)

const timeout = 10 * time.Second

func notebook(memoryMiB string) *berthv1.Pod {
	limits := map[string]*wrapperspb.StringValue{
		"nvidia.com/gpu":    wrapperspb.String("1"),
		"nvidia.com/gpumem": wrapperspb.String(memoryMiB),
	}
	return &berthv1.Pod{
		Metadata: &berthv1.ObjectMeta{Name: "notebook"},
		Spec: &berthv1.PodSpec{Containers: []*berthv1.Container{
			{Name: "main", Resources: &berthv1.ResourceRequirements{Limits: limits}},
		}},
	}
}

func place(address string, pod *berthv1.Pod) error {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer connection.Close()
	scheduler := berthv1.NewSchedulerClient(connection)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	answer, err := scheduler.Allocate(ctx, &berthv1.AllocateRequest{Subject: &berthv1.AllocateRequest_Pod{Pod: pod}})
	if err != nil {
		return err
	}
	if refusal := answer.GetRefusal(); refusal != nil {
		fmt.Println("the pod must wait:", refusal.GetReason())
		return nil
	}
	grant := answer.GetGrant()
	for _, share := range grant.GetDevices() {
		fmt.Printf("the pod gets %d MiB of %s on %s\n", share.GetMemoryMib(), share.GetId(), grant.GetNode())
	}

	// A real caller would now write the grant's annotations on the pod, and bind it.
	release := &berthv1.ReleaseRequest{PodRef: grant.GetPod(), GrantId: grant.GetId(), Epoch: answer.GetEpoch()}
	_, err = scheduler.Release(ctx, release)
	return err
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: place_pod ADDRESS MEMORY_MIB")
	}
	if err := place(os.Args[1], notebook(os.Args[2])); err != nil {
		log.Fatal(err)
	}
}
