package usage

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"google.golang.org/protobuf/proto"

	"berth.dev/berth/shim/gen/berthv1"
)

// The engine makes no larger record.
const maxRecordBytes = 1 << 20

// encode compresses the record, which also gives it a checksum.
func encode(record *berthv1.UsageRecord) ([]byte, error) {
	plain, err := proto.Marshal(record)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(plain)
	err = errors.Join(err, writer.Close())
	return packed.Bytes(), err
}

func decode(packed []byte) (*berthv1.UsageRecord, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(reader, maxRecordBytes+1))
	if err != nil {
		return nil, err
	}
	if len(plain) > maxRecordBytes {
		return nil, errors.New("it is over 1 MiB")
	}
	record := &berthv1.UsageRecord{}
	return record, proto.Unmarshal(plain, record)
}
